// Search: hits as a list, in groups or as a concordance, beside their facets.

import { all, filterLink, get, link, places, scope, toggled } from "./state.js";
import { fetchJson } from "./api.js";
import { columns } from "./charts.js";
import { counted, h, heading, marked, number, put, spelled } from "./dom.js";
import { bars, documentLink, downloads, empty, folded, menu, notices, tabs, watchJob } from "./widgets.js";

const VIEWS = { list: "List", groups: "Groups", concordance: "Concordance" };
const RANKINGS = {
  bm25: "BM25",
  tfidf: "tf-idf",
  bir: "Binary independence",
  rm3: "Expanded (RM3)",
  blend: "Words and meaning",
  hybrid: "Words and embeddings",
  embedding: "Embeddings alone",
  lsi: "LSI",
  plsa: "PLSA",
};
const HITS = 10;
const LINES = 50;
const prepared = new Set(["bm25", "tfidf", "bir", "rm3"]);

places({ page: ["view"], group: ["view"] });

export async function showSearch(root, index, signal) {
  const view = get("view") in VIEWS ? get("view") : "list";
  const page = Math.max(parseInt(get("page")) || 1, 1);
  const field = [index.date_field, ...index.facets.slice(0, 4), "url"].filter((name) => name in index.fields);
  if (!prepared.has(scope().ranking ?? "bm25") && scope().q) {
    await watchJob(root, "prepare", scope(), signal);
    prepared.add(scope().ranking);
  }
  const paging = view === "list" ? { k: HITS, offset: (page - 1) * HITS } : { k: 0 };
  const [results, overview] = await Promise.all([
    fetchJson("search", { ...scope(), ...paging, field }, signal),
    fetchJson("overview", scope(), signal),
  ]);
  const correction = overview.did_you_mean;

  let body;
  if (!results.total) body = empty("No document matches", "Try other words, or remove a filter.", syntax());
  else if (view === "groups") body = groups(await fetchJson("groups", { ...scope(), field }, signal), index);
  else if (view === "list") body = [hitList(results.hits, index), pager(page, page * HITS < results.total)];
  else {
    const lines = await fetchJson("concordance", { ...scope(), k: LINES + 1, offset: (page - 1) * LINES }, signal);
    body = [concordance(lines.slice(0, LINES)), pager(page, lines.length > LINES)];
  }
  const toolbar = h(
    "div.toolbar",
    h("strong.total", { role: "status" }, counted(results.total, "document")),
    tabs("view", VIEWS),
    h("span.gap"),
    menu(
      "Ranking",
      "ranking",
      index.rankings.map((name) => [name, RANKINGS[name] ?? name]),
    ),
    view !== "concordance" && sortMenu(index),
    downloads("POST", "export", { ...scope(), view }),
  );
  const advice =
    correction && h("p.advice", "Did you mean ", h("a", { href: link({ q: correction }) }, correction), "?");
  put(root, h("div.search", toolbar, h("div.results", advice, notices(overview.notes), body), facets(overview)));
}

function sortMenu(index) {
  const ordered = Object.keys(index.fields).filter((name) => ["date", "number"].includes(index.fields[name]));
  const choices = ordered.flatMap((name) => [
    [`-${name}`, `${name} ↓`],
    [name, `${name} ↑`],
  ]);
  return choices.length > 0 && menu("Order", "sort", [["", "Best first"], ...choices]);
}

function syntax() {
  const examples = ['"a phrase"', "+must", "-not", "a AND (b OR c)", "prefix*", "fuzzy~", "field:word"];
  return h(
    "span.syntax",
    examples.map((example) => h("code", example)),
  );
}

function facets({ facets: fields, histogram }) {
  const facet = ({ field, counts }) => {
    const row = ([value, count]) => [
      spelled(value),
      count,
      filterLink(field, value),
      all("filter").includes(`${field}=${value}`),
    ];
    return h("section", { "aria-label": field }, h("h2", field), folded(bars(counts.map(row)), 8));
  };
  const period = (value) => {
    const others = all("filter").filter((own) => !own.startsWith(`${histogram.field}=`));
    return link({ filter: [...others, `${histogram.field}=${value}`] });
  };
  return h(
    "aside.facets",
    histogram && h("section", h("h2", `${histogram.field} by ${histogram.by}`), columns(histogram.counts, period)),
    fields.map(facet),
  );
}

function hitList(hits, index) {
  const feedback = (id, name, opposite, text) => {
    const href = link({ [name]: toggled(name, id), [opposite]: all(opposite).filter((own) => own !== id) });
    return h("a.pill", { href, "aria-current": all(name).includes(id) && "true", "data-key": `${name} ${id}` }, text);
  };
  const details = ([name, value]) => {
    if (name === index.date_field) return h("span", String(value).slice(0, 10));
    if (name === "url") return h("span.url", spelled(value));
    const tag = (item) =>
      h(
        name.endsWith("_predicted") ? "a.tag.predicted" : "a.tag",
        { href: filterLink(name, item), title: name },
        name.endsWith("_predicted") ? "predicted: " : typeof item !== "string" && `${name} `,
        spelled(item),
      );
    return [value].flat().slice(0, 6).map(tag);
  };
  const item = (hit) =>
    h(
      "li.hit",
      h("h3", documentLink(hit.id, heading(hit.title, hit.id))),
      h("p", !hit.starts_field && "… ", marked(hit.snippet, hit.matches), !hit.ends_field && " …"),
      h(
        "div.details",
        hit.page && h("span", `page ${hit.page}`),
        Object.entries(hit.fields).map(details),
        h(
          "span.feedback",
          feedback(hit.id, "relevant", "not_relevant", "Relevant"),
          get("ranking") !== "bir" && feedback(hit.id, "not_relevant", "relevant", "Not relevant"),
        ),
      ),
    );
  return h("ol.hits", hits.map(item));
}

function groups(found, index) {
  const chosen = found.find((group) => group.label === get("group")) ?? found[0];
  const row = (group) => [group.label, group.hits.length, link({ group: group.label }), group === chosen];
  const total = found.reduce((sum, group) => sum + group.hits.length, 0);
  return h(
    "div.groups",
    h("nav", { "aria-label": "Groups" }, h("h2", `The best ${counted(total, "hit")}`), bars(found.map(row))),
    hitList(chosen.hits, index),
  );
}

function concordance(lines) {
  if (!lines.length) return empty("No words to show in context", "Type a word or a phrase in the search box.");
  const row = ({ id, left, match, right }) =>
    h("li", documentLink(id, h("span.left", h("span", left)), h("mark", match), h("span.right", right)));
  return h("ol.concordance", lines.map(row));
}

function pager(page, hasNext) {
  const step = (to, text) =>
    h("a.button", { href: link({ page: to }), "data-key": text }, text);
  return (
    (page > 1 || hasNext) &&
    h(
      "nav.pager",
      { "aria-label": "Pages" },
      page > 1 && step(page - 1, "Previous"),
      h("span.muted", `Page ${number(page)}`),
      hasNext && step(page + 1, "Next"),
    )
  );
}
