// One document, in a panel over any view.

import { encode, get, go, link, scope } from "./state.js";
import { fetchJson } from "./api.js";
import { h, heading, marked, number, put, spelled } from "./dom.js";
import { spansOf, titleWithSpans, withSpans } from "./extract.js";
import { documentLink, folded } from "./widgets.js";

const SHORT = 160;

export async function showDocument(root, signal) {
  const id = get("doc");
  const [doc, similar, found] = await Promise.all([
    fetchJson("document", { ...scope(), id }, signal),
    fetchJson("similar", { id, k: 5 }, signal),
    spansOf(id, signal),
  ]);
  const { title, text, ...others } = doc.fields;
  const shown = (name) => marked(spelled(doc.fields[name]), doc.highlights[name] ?? []);
  const head = spelled(title).trim() ? shown("title") : heading(doc.title, id);
  const [short, long] = [[], []];
  for (const [name, value] of Object.entries(others)) {
    if (spelled(value).trim()) (spelled(value).length > SHORT ? long : short).push(name);
  }
  const original = `api/original?${encode({ id })}${doc.page ? `#page=${doc.page}` : ""}`;
  put(
    root,
    h("div.heading", h("h1", found ? titleWithSpans(found) : head), closeButton()),
    h(
      "div.actions",
      doc.original &&
        h("a.button", { href: original, target: "_blank" }, `Open ${doc.original}`, doc.page && ` at page ${doc.page}`),
      h("a.button", { href: link({ q: null, relevant: id, doc: null }, "search") }, "More like this"),
      h("a.button", { href: link({ id, doc: null }, "teach") }, "Label it"),
    ),
    h(
      "div.reading",
      h(
        "article",
        h("div.text", found ? withSpans(found) : shown("text")),
        doc.shortened.length > 0 && h("p.notice", `Only the start of ${doc.shortened.join(" and ")} is shown.`),
        long.map((name) =>
          h(
            "details",
            { open: text == null || name in doc.highlights },
            h("summary", name),
            h("div.text", shown(name)),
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
        doc.explanation.parts.length > 0 && section("Why it ranked", explanation(doc.explanation)),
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
  root.querySelector("article mark")?.scrollIntoView({ block: "nearest" });
}

export const closeButton = () =>
  h("button.quiet", { onclick: () => go({ doc: null }), "aria-label": "Close", "data-key": "close" }, "✕");

const section = (title, body) => h("section", { "aria-label": title }, h("h2", title), body);
const caption = (hit) => hit.title?.trim() || hit.snippet.slice(0, 80) || hit.id;

function explanation({ score, parts }) {
  const row = ({ clause, score: own, ...details }) => {
    const told = Object.entries(details).map(([name, value]) => `${name} ${number(value ?? 0, 2)}`);
    return h("li.part", h("span", clause, h("small.muted", told.join(", "))), h("span.count", number(own ?? 0, 2)));
  };
  const total = h("li.part", h("strong", "Score"), h("strong.count", number(score ?? 0, 2)));
  return h("ul", folded(parts.map(row), 6), total);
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
