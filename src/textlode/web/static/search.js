// Search: hits as a list, in groups or as a concordance, beside their facets.

import { fetchJson } from "./api.js";
import { counted, h, heading, marked, number, once, put, spelled } from "./dom.js";
import { facets } from "./facets.js";
import { setLink } from "./selection.js";
import { all, filterLink, get, go, link, places, recall, remember, scope, toggled } from "./state.js";
import { bars, downloads, empty, matchLink, menu, notices, tabs, watchJob } from "./widgets.js";

const VIEWS = { list: "List", groups: "Groups", concordance: "Concordance" };
const RANKINGS = {
  bm25: "Words (BM25)",
  tfidf: "Words (tf-idf)",
  bir: "Words, present or not (BIR)",
  rm3: "Words and related words (RM3)",
  blend: "Words and meaning",
  hybrid: "Words and embeddings",
  embedding: "Embeddings alone",
  lsi: "Themes alone (LSI)",
  plsa: "Topics alone (PLSA)",
};
const LINE_ORDERS = [["", "As added"], ["left", "Words before"], ["match", "The match"], ["right", "Words after"]];
const HITS = 10;
const LINES = 50;
const prepared = new Set(["bm25", "tfidf", "bir", "rm3"]);

places({ page: ["view", "order"], group: ["view"] });

export async function showSearch(root, index, signal) {
  const view = get("view") in VIEWS ? get("view") : "list";
  const page = Math.max(parseInt(get("page")) || 1, 1);
  const order = view === "concordance" && get("order") ? { order: get("order") } : {};
  const tags = index.facets.filter((name) => !["language", "sender_domain", "sender_address", "recipients"].includes(name)).slice(0, 4);
  const field = [index.date_field, "sender", ...tags, "url"].filter((name) => name in index.fields);
  const needed = [get("ranking") || "bm25", ...(get("rerank") ? ["rerank"] : [])];
  if (isRanked() && !needed.every((name) => prepared.has(name))) {
    await watchJob(root, "prepare", scope(), signal);
    for (const name of needed) prepared.add(name);
  }
  const paging = view === "list" ? { k: HITS, offset: (page - 1) * HITS } : { k: 0 };
  const [results, overview] = await Promise.all([
    fetchJson("search", { ...scope(), ...paging, field }, signal),
    fetchJson("overview", scope(), signal),
  ]);
  const pages = Math.ceil(results.total / HITS);
  if (view === "list" && pages && page > pages) return go({ page: pages }, { replace: true });

  let body;
  if (!results.total) body = empty("No document matches", "Try other words, or remove a filter.", syntax());
  else if (view === "list") body = [hitList(results.hits, index), pager(page, page < pages, pages)];
  else if (view === "groups")
    body = groups(await fetchJson("groups", { ...scope(), field }, signal), results.total, index);
  else {
    const asked = { ...scope(), ...order, k: LINES + 1, offset: (page - 1) * LINES };
    const lines = await fetchJson("concordance", asked, signal);
    body = [concordance(lines.slice(0, LINES)), pager(page, lines.length > LINES)];
  }
  const [optionsButton, optionsPanel] = options(index);
  const byFields = fieldOrders(index);
  const toolbar = h(
    "div.toolbar",
    h("strong.total", { role: "status" }, counted(results.total, "document")),
    tabs("view", VIEWS),
    h("span.gap"),
    view === "list" && byFields.length > 0 && menu("Order", "sort", [["", "Best first"], ...byFields]),
    view === "concordance" && menu("Order", "order", [...LINE_ORDERS, ...byFields]),
    optionsButton,
    downloads("POST", "export", { ...scope(), ...order, view }),
    optionsPanel,
  );
  const correction = overview.did_you_mean;
  const advice =
    correction && h("p.advice", "Did you mean ", h("a", { href: link({ q: correction }) }, correction), "?");
  const main = h("div.results", advice, notices(overview.notes), body);
  put(root, h("div.search", toolbar, main, facets(overview, signal)));
}

const isRanked = () => Boolean(get("q").trim() || get("relevant"));

function fieldOrders(index) {
  const ends = { date: ["newest", "oldest"], number: ["highest", "lowest"] };
  return Object.entries(index.fields).flatMap(([name, kind]) =>
    (ends[kind] ?? []).map((end, n) => [n ? name : `-${name}`, `${name}: ${end} first`]),
  );
}

/** A button, and the settings of matching and ranking that it shows. */
function options(index) {
  const option = (control, advice) => h("div", control, h("small", advice));
  const check = (name, title) => {
    const onchange = ({ target }) => go({ [name]: target.checked ? "true" : null });
    return h("label", h("input", { type: "checkbox", checked: Boolean(get(name)), "data-key": name, onchange }), title);
  };
  const least = h("input", {
    type: "number",
    step: "any",
    value: get("min_score"),
    "data-key": "min_score",
    onchange: ({ target }) => target.isConnected && go({ min_score: target.value }),
  });
  const rankings = index.rankings.map((name) => [name, RANKINGS[name] ?? name]);
  const panel = h(
    "div.options.card",
    { id: "options", hidden: !recall("search options", false) },
    option(menu("Rank by", "ranking", rankings), "Meaning also finds other words for the same thing."),
    option(check("exact", "Exact words"), "“price” will not find “prices”."),
    option(check("rerank", "Rerank the best 30"), "A model reads them again. It is downloaded once."),
    option(h("label", "Lowest score", least), "Leaves out weak hits. Each hit shows its score."),
  );
  function onclick() {
    panel.hidden = !panel.hidden;
    button.setAttribute("aria-expanded", !panel.hidden);
    remember("search options", !panel.hidden);
  }
  const told = [get("ranking") && get("ranking") !== "bm25" && RANKINGS[get("ranking")], get("rerank") && "reranked"];
  const state = { "aria-expanded": String(!panel.hidden), "aria-controls": "options", "data-key": "options" };
  const button = h("button", { onclick, ...state }, ["Options", ...told.filter(Boolean)].join(" · "));
  return [button, panel];
}

function syntax() {
  const examples = ['"a phrase"', "+must", "-not", "a AND (b OR c)", "prefix*", "fuzzy~", "field:word"];
  return h(
    "span.syntax",
    examples.map((example) => h("code", example)),
  );
}

/** A hit's heading and snippet. A message's text starts with its subject, which is shown once. */
function snippet(hit) {
  const { title, snippet: text, matches, starts_field: starts, ends_field: ends } = hit;
  const cut = starts && title?.trim() && text.startsWith(`${title} `) && hit.field === "text" ? [...title].length : 0;
  const rest = matches.map(([start, stop]) => [start - cut, stop - cut]);
  return [
    h("h3", matchLink(hit, cut ? marked(title, matches) : heading(title, hit.id))),
    h("p", !starts && "… ", marked([...text].slice(cut).join(""), rest), !ends && " …"),
  ];
}

function hitList(hits, index) {
  const feedback = (id, name, opposite, text) => {
    const href = link({ [name]: toggled(name, id), [opposite]: all(opposite).filter((own) => own !== id) });
    const isMarked = all(name).includes(id) && "true";
    return h("a.pill", { href, onclick: once(), "aria-current": isMarked, "data-key": `${name} ${id}` }, text);
  };
  const details = ([name, value]) => {
    if (name === index.date_field) return h("span", String(value).slice(0, 10));
    if (name === "url") return h("span.url", spelled(value));
    const tag = (item) =>
      h(
        name.endsWith("_predicted") ? "a.tag.predicted" : "a.tag",
        { href: filterLink(name, item), title: `${name}: ${spelled(item)}` },
        name.endsWith("_predicted") ? "predicted: " : typeof item !== "string" && `${name} `,
        spelled(item),
      );
    return [value].flat().slice(0, 6).map(tag);
  };
  const item = (hit) =>
    h(
      "li.hit",
      snippet(hit),
      h(
        "div.details",
        hit.page && h("span", `page ${hit.page}`),
        Object.entries(hit.fields).map(details),
        isRanked() && hit.score != null && h("span", `score ${number(hit.score, 2)}`),
        h(
          "span.feedback",
          feedback(hit.id, "relevant", "not_relevant", "Relevant"),
          get("ranking") !== "bir" && feedback(hit.id, "not_relevant", "relevant", "Not relevant"),
        ),
      ),
    );
  return h("ol.hits", hits.map(item));
}

function groups(found, total, index) {
  const chosen = found.find((group) => group.label === get("group")) ?? found[0];
  const row = (group) => [group.label, group.hits.length, link({ group: group.label }), group === chosen];
  const grouped = new Set(found.flatMap((group) => group.hits.map((hit) => hit.id))).size;
  const part = `The ${isRanked() ? "best" : "first"} ${number(grouped)} of ${number(total)}`;
  const select = h("a.button", { href: setLink(chosen.set) }, `Select these ${number(chosen.set.documents)}`);
  return h(
    "div.groups",
    h("nav", { "aria-label": "Groups" }, h("h2", grouped < total ? part : `All ${number(total)}`), bars(found.map(row))),
    h("div", h("div.toolbar", h("h3", chosen.label), h("span.gap"), select), hitList(chosen.hits, index)),
  );
}

function concordance(lines) {
  if (!lines.length) return empty("No words to show in context", "Type a word or a phrase in the search box.");
  const row = (line) => {
    const source = `${line.page ? `p. ${line.page} · ` : ""}${heading(line.title, line.id)}`;
    const parts = [h("span.left", h("span", line.left)), h("mark", line.match), h("span.right", line.right)];
    return h("li", matchLink(line, h("span.source", { title: source }, source), parts));
  };
  return h("ol.concordance", lines.map(row));
}

function pager(page, hasNext, pages) {
  const step = (to, text) => h("a.button", { href: link({ page: to }), "data-key": text }, text);
  return (
    (page > 1 || hasNext) &&
    h(
      "nav.pager",
      { "aria-label": "Pages" },
      page > 1 && step(page - 1, "Previous"),
      h("span.muted", `Page ${number(page)}`, pages && ` of ${number(pages)}`),
      hasNext && step(page + 1, "Next"),
    )
  );
}
