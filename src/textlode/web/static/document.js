// One document, in a panel over any view.

import { fetchJson } from "./api.js";
import { counted, h, heading, isTyping, marked, number, put, spelled } from "./dom.js";
import { spansOf, titleWithSpans, withSpans } from "./extract.js";
import { Matches, place } from "./matches.js";
import { encode, freshLink, get, go, link, scope } from "./state.js";
import { documentLink, folded } from "./widgets.js";

const SHORT = 160;
const BY_MEANING = {
  "[lsi]": "Its themes are like the query's",
  "[plsa]": "Its topics are like the query's",
  "[embedding]": "Its meaning is like the query's",
  "[rerank]": "A model read it again with the query",
};

export async function showDocument(root, index, signal) {
  const id = get("doc");
  const [doc, similar, found] = await Promise.all([
    fetchJson("document", { ...scope(), ...place(), id }, signal),
    fetchJson("similar", { id, k: 5 }, signal),
    spansOf(id, signal),
  ]);
  const { title, text, ...others } = doc.fields;
  const shown = (name) => marked(spelled(doc.fields[name]), doc.highlights[name] ?? []);
  const head = spelled(title).trim() ? shown("title") : heading(doc.title, id);
  const [short, long] = [[], []];
  for (const [name, value] of Object.entries(others)) {
    const isRepeat = (name === "id" && value === others.path) || (name === "subject" && value === title);
    if (spelled(value).trim() && !isRepeat) (spelled(value).length > SHORT ? long : short).push(name);
  }
  const original = doc.original && h("a.button", { target: "_blank" });
  function pointTo(at) {
    if (!original) return;
    const page = /\.pdf$/i.test(doc.original) && at; // other files are saved, not shown
    original.href = `api/original?${encode({ id })}${page ? `#page=${page}` : ""}`;
    original.title = doc.original;
    put(original, "Open the file", page && ` at page ${page}`);
  }
  const matches = new Matches(doc, [...(found ? [] : ["text"]), ...long], pointTo);
  const thread = doc.thread && { set: doc.thread.key, sort: index.date_field };
  put(
    root,
    h(
      "div.top",
      h("div.heading", h("h1", found ? titleWithSpans(found) : head), closeButton()),
      h(
        "div.actions",
        original,
        thread && h("a.button", { href: freshLink(thread) }, `Whole thread (${number(doc.thread.documents)})`),
        h("a.button", { href: freshLink({ relevant: id }) }, "More like this"),
        h("a.button", { href: link({ id, doc: null }, "teach") }, "Label it"),
        matches.controls(),
      ),
    ),
    h(
      "div.reading",
      h(
        "article",
        h("div.text", found ? withSpans(found) : matches.text("text")),
        found && "text" in doc.parts && h("p.notice", "Only the start of the text is shown."),
        long.map((name) =>
          h(
            "details",
            { open: text == null || name in doc.highlights },
            h("summary", name),
            h("div.text", matches.text(name)),
          ),
        ),
      ),
      h(
        "aside",
        section(
          "Fields",
          h(
            "dl",
            short.map((name) => [h("dt", name), h("dd", shown(name))]),
          ),
        ),
        doc.explanation.parts.length > 0 && section("Why it ranked", explanation(doc.explanation, index)),
        similar.hits.length > 0 &&
          section(
            "Similar documents",
            h(
              "ul",
              similar.hits.map((hit) => h("li", documentLink(hit.id, caption(hit)))),
            ),
          ),
        links("Links in", doc.links.in),
        links("Links out", doc.links.out),
      ),
    ),
  );
  root.parentElement.scrollTop = 0;
  root.querySelector("article mark.span")?.scrollIntoView({ block: "nearest" });
  matches.start();
  function onKey(event) {
    const by = { n: 1, p: -1 }[event.key];
    if (by && !(isTyping(event) || event.ctrlKey || event.metaKey || event.altKey)) matches.step(by);
  }
  addEventListener("keydown", onKey, { signal });
}

export const closeButton = () =>
  h("button.quiet", { onclick: () => go({ doc: null }), "aria-label": "Close", "data-key": "close" }, "✕");

const section = (title, body) => h("section", { "aria-label": title }, h("h2", title), body);
const caption = (hit) => hit.title?.trim() || `${heading(null, hit.id)}: ${hit.snippet.replace(/^(.{40,70})\s.*/su, "$1 …")}`;

function explanation({ score, parts }, index) {
  function row({ clause, score: own, tf, df, cosine }) {
    const added = clause.match(/^\[(.+)\]$/)?.[1];
    const facts = [
      tf != null && `counts ${tf === 1 ? "once" : `${number(tf, 1)} times`} here`,
      df != null && `is in ${number(df)} of ${counted(index.documents, "document")}`,
      cosine != null && `likeness ${number(cosine, 2)} of 1`,
    ];
    const name = cosine != null || clause === "[rerank]" ? BY_MEANING[clause] : added && `${added} (a related word)`;
    const told = h("span", name ?? clause, h("small.muted", facts.filter(Boolean).join(", and ")));
    return h("li.part", told, h("span.count", number(own ?? 0, 2)));
  }
  const total = h("li.part", h("strong", "Score"), h("strong.count", number(score ?? 0, 2)));
  const rule = "Each line adds to the score. A word adds more if it is rare, repeated or in the title.";
  return [h("p.muted", rule), h("ul", folded(parts.map(row), 6), total)];
}

/** An address that leaves the index is shown, not linked: it comes from the document. */
function links(title, { total, first }) {
  const row = ({ id, title: name, url, anchor }) =>
    h(
      "li",
      id == null ? h("span.url", url) : documentLink(id, spelled(name).trim() || url || id),
      h("small.muted", anchor),
    );
  return total > 0 && section(`${title} (${number(total)})`, h("ul", folded(first.map(row), 6)));
}
