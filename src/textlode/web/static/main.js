// Draws the view that the address names, and keeps the header in step.

import { fetchJson } from "./api.js";
import { closeButton, showDocument } from "./document.js";
import { counted, h, isTyping, put } from "./dom.js";
import { showExplore } from "./explore.js";
import { showExtract } from "./extract.js";
import { followIndexing, noDocuments } from "./indexing.js";
import { showSearch } from "./search.js";
import { showChips } from "./selection.js";
import { area, belongTo, colorScheme, get, go, link, onChange, parameters, scope, viewKey } from "./state.js";
import { showTeach } from "./teach.js";
import { failure } from "./widgets.js";

const AREAS = new Map([
  ["search", ["Search", showSearch]],
  ["explore", ["Explore", showExplore]],
  ["teach", ["Teach", showTeach]],
  ["extract", ["Extract", showExtract]],
]);
const IN_USE = ".saving:not([hidden]), main input:focus, main select:focus"; // a redraw would interrupt these
const POLL = 2000;
const TYPING_PAUSE = 1500; // keys closer together than this share one entry in the history

const byId = (id) => document.getElementById(id);
const [view, dialog, query] = ["view", "document", "query"].map(byId);
const panel = dialog.appendChild(h("div.panel"));
let index = null;
let drawnFrom = null; // the index as it was when the view was drawn

const following = followIndexing(byId("indexing"), () => drawnFrom?.documents === 0 && route(true));

/** Draws `root` when its key changes, and stops whatever the drawing before had started. */
function region(root, draw, onFailure) {
  let drawn, controller;
  return async function update(key, again = false, isDrawn = false) {
    if (isDrawn) drawn = key;
    if (key === drawn && !again) return;
    drawn = key;
    controller?.abort();
    const { signal } = (controller = new AbortController());
    root.setAttribute("aria-busy", "true");
    try {
      await draw(signal);
    } catch (error) {
      if (!signal.aborted) put(root, onFailure(failure(error, () => update(key, true))));
    }
    if (!signal.aborted) root.setAttribute("aria-busy", "false");
  };
}

async function drawView(signal) {
  await loadIndex();
  signal.throwIfAborted();
  drawnFrom = index;
  drawAreas();
  showChips(byId("chips"), index, signal).catch(() => {}); // it fails only when it is stopped
  if (!index.documents) put(view, await following.then(noDocuments));
  else await (AREAS.get(area()) ?? AREAS.get("search"))[1](view, index, signal);
}

const updateView = region(view, drawView, (message) => {
  const plain = h("p.state", h("a", { href: `#/${area()}` }, "Start again with no search or settings"));
  return [message, parameters().size > 0 && plain];
});

const updateDocument = region(
  panel,
  async (signal) => {
    if (!get("doc")) return dialog.close();
    if (!dialog.open) {
      put(panel, h("div.heading", h("p.muted", "Loading…"), closeButton()));
      dialog.showModal();
    }
    await showDocument(panel, index ?? (await fetchJson("index")), signal);
  },
  (message) => [h("div.heading", h("span"), closeButton()), message],
);

function drawAreas() {
  const tab = ([name, [title]]) =>
    h("a", { href: link({ doc: null }, name), "aria-current": name === area() && "page", "data-key": name }, title);
  put(byId("areas"), [...AREAS].map(tab));
}

let lastResult; // a view that shows other documents starts at its top

function route(again = false, isDrawn = false) {
  if (query.value !== get("q")) query.value = get("q");
  drawAreas();
  const result = JSON.stringify([area(), scope(), get("page")]);
  if (result !== (lastResult ?? result)) scrollTo(0, 0);
  lastResult = result;
  document.title = [get("q"), AREAS.get(area())?.[0], "textlode"].filter(Boolean).join(" · ");
  updateView(viewKey(), again, isDrawn);
  updateDocument(JSON.stringify([get("doc"), get("at")]), false, isDrawn);
}

/** What no search can find, because it could not be read. */
function skippedFiles({ files, groups }) {
  const group = ({ format, reason, files, paths }) => {
    const more = files > paths.length && h("li", `and ${counted(files - paths.length, "more", "more")}`);
    return h("li", `${format} (${files}): ${reason}`, h("ul.muted", paths.map((path) => h("li", path)), more));
  };
  const title = h("summary", `Skipped ${counted(files, "file")}, in whole or in part`);
  return files > 0 && h("details", title, h("ul", groups.map(group)));
}

async function loadIndex() {
  const before = index;
  index = await fetchJson("index");
  if (index.name !== before?.name) belongTo(index.name);
  if (JSON.stringify(index.skipped) !== JSON.stringify(before?.skipped)) put(byId("skipped"), skippedFiles(index.skipped));
  put(byId("about"), `${counted(index.documents, "document")} · ${index.name}`);
}

/** A new commit redraws a search. The other areas hold work in progress, so they wait for the next step. */
async function poll() {
  if (!document.hidden) await loadIndex().catch(() => put(byId("about"), "The server does not answer"));
  const idle = view.getAttribute("aria-busy") === "false" && !get("doc") && !document.querySelector(IN_USE);
  if (index?.commit !== drawnFrom?.commit && idle && (area() === "search" || !drawnFrom?.documents)) route(true);
  setTimeout(poll, POLL);
}

let typingTimer;
let lastTyped = -Infinity;
function search() {
  clearTimeout(typingTimer);
  if (query.value !== get("q")) go({ q: query.value }, { replace: performance.now() - lastTyped < TYPING_PAUSE });
  lastTyped = performance.now();
}
query.addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(search, area() === "search" ? 40 : 600);
});
byId("search-form").addEventListener("submit", (event) => {
  event.preventDefault();
  search();
  lastTyped = -Infinity;
  if (area() === "teach") query.blur();
});

addEventListener("keydown", (event) => {
  if (dialog.open || event.ctrlKey || event.metaKey || event.altKey) return;
  const stops = [query, ...view.querySelectorAll(".hit h3 a, .concordance a")];
  const place = stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const target = event.key === "/" && !isTyping(event) ? query : place >= 0 && stops[place + step];
  if (!target) return;
  event.preventDefault();
  target.focus();
});

dialog.addEventListener("close", () => !dialog.open && get("doc") && go({ doc: null }));
dialog.addEventListener("click", (event) => event.target === dialog && go({ doc: null }));

const page = document.documentElement;
page.dataset.theme = colorScheme.get();
byId("theme").addEventListener("click", () => {
  const dark = page.dataset.theme ? page.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  colorScheme.set((page.dataset.theme = dark ? "light" : "dark"));
});

onChange((event) => {
  if (event.isTrusted) lastTyped = -Infinity;
  route(false, event.detail?.redraw === false);
});
route();
if (area() === "search" && !get("doc")) query.focus();
setTimeout(poll, POLL);
