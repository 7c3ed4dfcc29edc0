// Explore: the words, themes and map of whatever is selected. Each tab asks for one result, and draws it.

import { compareTab } from "./compare.js";
import { dictionaryTab } from "./dictionary.js";
import { counted, h, number, put } from "./dom.js";
import { mapTab } from "./map.js";
import { fileButton } from "./parts.js";
import { get, link, parameters, places, scope } from "./state.js";
import { themeTab } from "./themes.js";
import { failure, notices, tabs, watchJob } from "./widgets.js";
import { wordsTab } from "./words.js";

// A tab has a `title`, `controls(index)`, `request()`, which gives a path and values or else nothing, and
// `view(job, signal)`. With `pinned`, its result stays through commits, since another would have other themes.
const TABS = {
  words: wordsTab,
  topics: themeTab("topics"),
  clusters: themeTab("clusters"),
  map: mapTab,
  compare: compareTab,
  dictionary: dictionaryTab,
};
const MOST_KEPT = 8;

const CHOICES = ["theme", "box", "value", "outside"];
const GROUPING = ["tab", "trend", "period", "color"];
places({ theme: ["count", "by"], box: ["tab", "count", "by"], value: GROUPING, outside: GROUPING, period: ["trend"] });

const results = new Map(); // by request: {job, body, rest, choice}

export async function showExplore(root, index, signal) {
  const tab = Object.hasOwn(TABS, get("tab")) ? TABS[get("tab")] : wordsTab;
  const [path, values] = tab.request() ?? [];
  const key = JSON.stringify([path, values, scope(), tab.pinned || index.commit]);
  const known = results.get(key);
  const result = known ?? { body: h("div", path ? h("p.state", "Reading the documents…") : tab.blank()) };
  for (const other of results.values()) if (other !== result) stopRest(other);

  const [note, status] = [h("span.muted.selected"), h("div")];
  const again = () => showExplore(root, index, signal);
  const afresh = () => {
    results.delete(key);
    return again();
  };
  const titles = Object.fromEntries(Object.entries(TABS).map(([name, { title }]) => [name, title]));
  const toolbar = h("div.toolbar", tabs("tab", titles), note, h("span.gap"), reportButton(tab));
  put(root, h("div.explore", toolbar, tab.controls(index, again), status, result.body));
  if (!path) return;

  async function draw() {
    const { job } = result;
    put(note, sizes(job.result));
    put(status, job.result.commit !== index.commit && tab.pinned && outdated(afresh), notices(job.notices));
    const view = await tab.view(job, signal);
    signal.throwIfAborted();
    put(result.body, view);
    const choice = JSON.stringify(CHOICES.map(get));
    if (choice !== result.choice) result.body.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
    result.choice = choice;
  }
  try {
    result.job ??= await watchJob(result.body, `explore/${path}`, { ...scope(), ...values }, signal);
    results.set(key, result);
    if (results.size > MOST_KEPT) results.delete(results.keys().next().value);
    await draw();
  } catch (error) {
    if (signal.aborted) return;
    // The server keeps only so many results, and none through a restart.
    return known && error.status === 404 ? afresh() : put(result.body, failure(error, afresh), plainLink());
  }
  if (result.job.result.counted === result.job.result.selected) return;
  try {
    result.rest ??= startRest(result.job);
    status.append(result.rest.progress);
    const whole = await result.rest.job;
    result.job = { ...whole, notices: [...new Set([...result.job.notices, ...whole.notices])] };
    if (!signal.aborted) await draw();
  } catch (error) {
    stopRest(result);
    if (!signal.aborted) put(status, h("p.notice", `${error.message} `, h("button", { onclick: afresh }, "Count them all")));
  }
}

/** Count the documents that a first view left out. This goes on while the user clicks about in that view. */
function startRest({ id }) {
  const [progress, controller] = [h("div.rest"), new AbortController()];
  return { progress, controller, job: watchJob(progress, `explore/results/${id}/whole`, {}, controller.signal) };
}

function stopRest(result) {
  result.rest?.controller.abort();
  result.rest = null;
}

function sizes({ selected, sampled, counted: done }) {
  const whole = counted(selected, "document");
  if (done < selected) return `A first look at ${number(done)} of ${whole}`;
  return sampled < selected ? `${whole}, all counted. The themes were learnt from ${number(sampled)}.` : whole;
}

/** A setting may be what fails, and its menu is then not drawn. */
function plainLink() {
  const settings = [...parameters().keys()].filter((name) => name !== "tab" && !(name in scope()));
  const href = link(Object.fromEntries(settings.map((name) => [name, null])));
  return settings.length > 0 && h("p.state", h("a", { href }, "Start again with the usual settings"));
}

const outdated = (update) =>
  h("p.notice", "The index has changed. These figures are from before. ", h("button", { onclick: update }, "Update"));

const reportButton = (tab) =>
  fileButton("Download a report", "report", tab.reported?.(), "One page about these documents, to send or to print");
