// The line that says how far the server is with its files, where it keeps the index, and what it is waiting for.

import { fetchJson } from "./api.js";
import { counted, h, number, put } from "./dom.js";
import { empty } from "./widgets.js";

const [BUSY_POLL, POLL] = [500, 2000];
const MOST_NAMED = 3;

let status = null;

function sourceNames() {
  const names = status.sources.map((path) => path.split(/[/\\]/).at(-1) || path);
  return names.length > MOST_NAMED ? counted(names.length, "source") : names.join(", ") || "the index's files";
}

/** What stands in place of a view while the index has no documents. */
export function noDocuments() {
  if (!status) return empty("This index is empty", "Add documents with textlode index. They will appear here.");
  if (status.state === "indexing") return empty("Reading your files", "The first documents will appear here shortly.");
  if (status.state === "failed") return empty("Nothing was indexed", "Mend the problem above, and start the server again.");
  return empty("No documents yet", `Nothing in ${sourceNames()} could be read as a document. New files will appear here.`);
}

function drawProgress(line, text, bar) {
  line.hidden = status.state !== "indexing";
  const step = status.steps.findLast((own) => own.total > 1);
  const read = status.steps.find((own) => !own.total)?.done;
  const counts = [
    step ? `${step.description}: ${number(step.done)} of ${number(step.total)}` : `Indexing ${sourceNames()}`,
    read && `${counted(read, "document")} read`,
  ];
  text.textContent = `${counts.filter(Boolean).join(" · ")}. Results are not complete yet.`;
  if (step) bar.value = step.done / step.total;
  else bar.removeAttribute("value");
}

function about() {
  const title = status.state === "failed" ? "Stopped watching" : "Watching";
  const notes = status.notes.length > 0 && ` · ${counted(status.notes.length, "note")}`;
  return [
    h("summary", `${title} ${sourceNames()}`, notes),
    h("p", "Your files are only read. The index, with your labels, is kept in ", h("code", status.path)),
    status.notes.map((note) => h("p.notice", note)),
  ];
}

/** Keeps `root` up to date, and resolves once it is first drawn. `onChange` is called when the state changes. */
export function followIndexing(root, onChange) {
  const [text, bar, problems, details] = [h("span"), h("progress", { "aria-label": "Indexing" }), h("div"), h("details")];
  const line = h("div.indexing", bar, text);
  let drawn;
  async function poll() {
    const before = status;
    if (!before || !document.hidden) status = await fetchJson("sources").catch(() => before ?? undefined);
    if (status === null) return; // The server watches nothing.
    setTimeout(poll, status?.state === "indexing" ? BUSY_POLL : POLL);
    if (!status) return;
    if (!before) put(root, line, problems, details);
    drawProgress(line, text, bar);
    const key = JSON.stringify([status.state === "failed", status.problems, status.notes]);
    if (key !== drawn) {
      put(problems, status.problems.map((problem) => h("p.notice", { role: "alert" }, problem)));
      put(details, about());
    }
    drawn = key;
    if (before && before.state !== status.state) onChange();
  }
  return poll();
}
