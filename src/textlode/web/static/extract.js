// Extract: run rules or a pretrained model on whatever is selected.

import { call } from "./api.js";
import { color, counted, h, heading, marked, number, percent, put } from "./dom.js";
import { valuesCard } from "./extract_values.js";
import { EXAMPLE, rulesEditor } from "./rules_editor.js";
import { get, go, recall, remember, scope } from "./state.js";
import { documentLink, empty, failure, jobDownloads, menu, notices, watchJob } from "./widgets.js";

const TITLES = {
  builtin: "Dates, amounts and contacts",
  entities: "People, organisations and places",
  sentiment: "Sentiment: positive or negative",
};
// These wait for a click, since they download a model and are slow.
const MODELS = {
  entities: "Finds names in English text. It downloads a model of 430 MB once, and reads a few pages a second.",
  sentiment:
    "Says whether each English text is positive or negative; it knows no neutral. " +
    "It downloads a model of 270 MB once, and reads a few pages a second.",
};
const MANY = 200; // documents, for those
const ADVICE = "To offer a tagger or a rule file here, start textlode serve with --extractor FILE.";

let shown = null; // the extraction on show, with its fields in the order of their colours
const started = new Set(); // the slow ones that were asked for, and that the server may still have

/** What the extraction on show finds in one document, or null if it marks nothing. */
export async function spansOf(id, signal) {
  if (!shown || shown.asked.extractor === "sentiment") return null;
  return call("POST", "extract/document", { ...shown.asked, id }, signal);
}

export function withSpans({ text, spans, offset = 0 }) {
  const ranges = spans.map(({ start, end, ...span }) => [start - offset, end - offset, span]);
  function wrap(piece, [, , { field, normal }]) {
    const own = color(Math.max(shown?.fields.indexOf(field) ?? 0, 0));
    const note = normal && normal !== piece ? `${field} ${normal}` : field;
    return h("mark.span", { "data-field": field, "data-note": note, style: { "--own": own } }, piece);
  }
  return marked(text, ranges, wrap);
}

export const titleWithSpans = ({ id, title, title_spans: spans }) =>
  spans.length ? withSpans({ text: title, spans }) : heading(title, id);

/** What was last typed, unless the address has brought other rules. */
function typedRules() {
  const [draft, given] = [recall("rules"), get("rules")];
  return draft && (!given || draft.over === given) ? draft.text : given || EXAMPLE;
}

function keepRules(text) {
  for (const lasting of [false, true]) remember("rules", { text, over: get("rules") }, lasting);
}

export async function showExtract(root, index, signal) {
  const name = get("extractor") || "builtin";
  const offered = new Set(["builtin", ...Object.keys(MODELS), ...index.extractors]);
  const choices = [...[...offered].map((own) => [own, TITLES[own] ?? own]), ["own", "My own rules"]];
  const editor = name === "own" && rulesEditor(typedRules(), keepRules, runTyped);
  const [summary, counts, texts] = [h("div.toolbar"), h("div.found-fields"), h("div.excerpts")];
  const setup = h(
    "section.card.setup",
    menu("Extractor", "extractor", choices),
    editor ? editor.element : h("p.muted", MODELS[name] ?? ADVICE),
  );
  put(root, h("div.extract", h("div", setup, counts), h("div", summary, texts)));
  let controller;

  /** The address has the rules that were last run, so that it can be passed on. */
  function runTyped() {
    go({ rules: editor.text() }, { replace: true, redraw: false });
    keepRules(editor.text());
    run();
  }

  /** Always with what the editor holds now. A later run stops an earlier one. */
  async function run() {
    controller?.abort();
    const own = AbortSignal.any([signal, (controller = new AbortController()).signal]);
    const asked = editor ? { rules: editor.text() } : { extractor: name };
    shown = null;
    for (const place of [summary, counts]) put(place);
    put(texts, h("p.state", "Extracting…"));
    try {
      if (editor && !(await editor.check())) throw new Error("The rules have a mistake, which is shown in the editor.");
      const job = await watchJob(texts, "extract", { ...scope(), ...asked }, own);
      shown = { asked, fields: job.result.fields.map(({ field }) => field) };
      started.add(key);
      draw(job);
    } catch (error) {
      if (!own.aborted) put(texts, failure(error, editor ? runTyped : run));
    }
  }

  function draw(job) {
    const { spans, with_spans: found, selected, unread, fields, documents } = job.result;
    put(
      summary,
      spans != null && h("strong", `${number(spans)} found`),
      h("span.muted", `${spans == null ? "Sentiment for" : "in"} ${number(found)} of ${counted(selected, "document")}`),
      h(
        "div.toolbar.tables",
        job.tables.includes("spans") && jobDownloads(job, "spans"),
        jobDownloads(job, "documents", "By document"),
        jobDownloads(job, "values", "Counts"),
      ),
    );
    put(
      counts,
      fields.map((own, place) => own.documents > 0 && valuesCard(job, own, place)),
    );
    put(
      texts,
      notices(job.notices),
      unread > 0 &&
        h("p.notice", `Not read, since the model does not know their language: ${counted(unread, "document")}.`),
      found ? documents.map(excerpt) : empty("Nothing was found", "Change what to find, or select other documents."),
      documents.length < found &&
        h("p.muted", `These are the first ${documents.length} documents. The downloads have them all.`),
    );
  }

  const key = JSON.stringify([name, scope(), index.commit]);
  signal.addEventListener("abort", () => (shown = null));
  if (!(name in MODELS) || started.has(key)) return run();
  const { total } = await call("GET", "search", { ...scope(), k: 0 }, signal);
  const start = h("button.primary", { onclick: run }, `Read ${counted(total, "document")}`);
  put(
    texts,
    h("div.state", start, total > MANY && h("p", "That will take a while. A search or a filter narrows it down.")),
  );
}

function excerpt(doc) {
  const { id, text, offset, length, cut, more, label, probability } = doc;
  return h(
    "article.card",
    h(
      "div.row",
      h("h3", documentLink(id, titleWithSpans(doc))),
      h("span.gap"),
      label && h("span.tag.predicted", `${label}, ${percent(probability)}`),
    ),
    h("p", cut && "… ", withSpans(doc), offset + Array.from(text).length < length && " …"),
    more > 0 && h("small.muted", `and ${number(more)} more further on`),
  );
}
