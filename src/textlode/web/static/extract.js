// Extract: run rules or a tagger on whatever is selected.

import { get, go, scope, wordLink } from "./state.js";
import { color, counted, h, heading, marked, number, put } from "./dom.js";
import { bars, card, documentLink, empty, failure, folded, jobDownloads, menu, watchJob } from "./widgets.js";

const EXAMPLE = `use date money
percentage = /\\d+(\\.\\d+)?/ ("%" | "pct" | "per cent")
company = /[A-Z]\\w+/+ [Inc, Corp, Ltd, Co]`;

let fields = [];

export const extraction = () => ({
  extractor: get("extractor") === "own" ? "builtin" : get("extractor") || "builtin",
  rules: get("extractor") === "own" ? get("rules") || EXAMPLE : "",
});

export function withSpans({ text, spans, offset = 0 }) {
  const ranges = spans.map(({ start, end, field }) => [start - offset, end - offset, field]);
  const wrap = (piece, [, , field]) =>
    h("mark.span", { "data-field": field, style: { "--own": color(Math.max(fields.indexOf(field), 0)) } }, piece);
  return marked(text, ranges, wrap);
}

export async function showExtract(root, index, signal) {
  const choices = index.extractors.map((name) => [name, name === "builtin" ? "Built-in rules" : name]);
  const editor = h(
    "textarea",
    { "aria-label": "Rules", rows: 6, spellcheck: "false", "data-key": "rules" },
    extraction().rules,
  );
  const run = () => go({ rules: editor.value });
  editor.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run());
  const [summary, counts, texts] = [h("div.toolbar"), h("div"), h("div.excerpts", h("p.state", "Extracting…"))];
  const setup = h(
    "section.card",
    menu("Extractor", "extractor", [...choices, ["own", "My own rules"]]),
    get("extractor") === "own"
      ? [
          editor,
          h(
            "div.row",
            h("button.primary", { onclick: run }, "Run"),
            h("span.muted", "or Ctrl-Enter. A rule is name = pattern."),
          ),
        ]
      : choices.length < 2 &&
          h("p.muted", "To offer a tagger or a rule file here, start textlode serve with --extractor FILE."),
  );
  put(root, h("div.extract", h("div", setup, counts), h("div", summary, texts)));

  async function load() {
    let job;
    try {
      job = await watchJob(texts, "extract", { ...scope(), ...extraction() }, signal);
    } catch (error) {
      return put(texts, failure(error, load));
    }
    const { result } = job;
    fields = result.fields.map((own) => own.field);
    const told = `in ${number(result.with_spans)} of ${counted(result.selected, "document")}`;
    put(
      summary,
      h("strong", counted(result.spans, "span")),
      h("span.muted", told),
      h("span.gap"),
      jobDownloads(job, "spans"),
      jobDownloads(job, "documents", "By document"),
    );
    const values = ({ field, spans, values: commonest }) =>
      card(`${field} (${number(spans)})`, folded(bars(commonest.map(([text, n]) => [text, n, wordLink(text)])), 5));
    put(counts, result.fields.filter((own) => own.spans).map(values));
    const excerpt = (doc) =>
      h(
        "article.card",
        h("h3", documentLink(doc.id, heading(doc.title, doc.id))),
        h("p", doc.offset > 0 && "… ", withSpans(doc), doc.offset + Array.from(doc.text).length < doc.length && " …"),
      );
    put(
      texts,
      result.spans
        ? result.documents.map(excerpt)
        : empty("Nothing was found", "Change the rules, or select other documents."),
      result.documents.length < result.with_spans &&
        h("p.muted", `These are the first ${result.documents.length} documents. The download has them all.`),
    );
  }
  await load();
}
