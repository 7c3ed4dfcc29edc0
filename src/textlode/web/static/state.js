// The one owner of view state. No other module reads the address, the history or the browser's storage.
//
// The address, #/AREA?NAME=VALUE&..., holds three kinds of parameter:
// - the scope says which documents are selected, and goes along to every area;
// - a setting belongs to its area, which has it again when the user comes back;
// - a place points into one result (a page, a topic), and is dropped when that result changes.
// What does not belong in an address, such as a draft, is kept with `remember`.

const SCOPE = "q where filter set exact ranking rerank min_score sort relevant not_relevant".split(" ");
const MARKS = ["relevant", "not_relevant"];
const LISTS = ["filter", "set", ...MARKS];
const PANEL = ["doc", "at"]; // the open document, and the match in it

const outdatedBy = new Map([
  ...MARKS.map((name) => [name, ["q"]]),
  ["min_score", ["ranking"]],
  ["doc", SCOPE],
  ["at", ["doc", ...SCOPE]],
]);

/** Declare places: places({ theme: ["tab"] }) drops `theme` whenever the scope or `tab` changes. */
export function places(settingsOf) {
  for (const [name, settings] of Object.entries(settingsOf)) outdatedBy.set(name, [...SCOPE, ...settings]);
}

export const area = () => location.hash.match(/^#\/(\w+)/)?.[1] ?? "search";
export const parameters = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
export const get = (name) => parameters().get(name) ?? "";
export const all = (name) => parameters().getAll(name);

const parametersOf = (name) => (name === area() ? parameters() : new URLSearchParams(recall(`area ${name}`, "")));
const scopeValues = () => Object.fromEntries(SCOPE.map((name) => [name, all(name)]));

/** Which documents the view is about, as the API takes it. */
export function scope() {
  const values = SCOPE.map((name) => [name, LISTS.includes(name) ? all(name) : get(name)]);
  return { ...Object.fromEntries(values.filter(([, value]) => value.length)), complete: true };
}

export function encode(values, encoded = new URLSearchParams()) {
  for (const [name, value] of Object.entries(values)) {
    encoded.delete(name);
    for (const item of [value].flat()) if (item != null && item !== "") encoded.append(name, item);
  }
  return encoded;
}

/** Apply changes, and drop what they outdate, unless they set that too. */
function changed(before, changes) {
  const after = encode(changes, new URLSearchParams(before));
  const differs = (name) => JSON.stringify(before.getAll(name)) !== JSON.stringify(after.getAll(name));
  for (const [name, causes] of outdatedBy) if (!(name in changes) && causes.some(differs)) after.delete(name);
  return after;
}

/** The address of this view with some changes or, given another area, of that area with the same selection. */
export function link(changes = {}, to = area()) {
  const after = changed(changed(parametersOf(to), scopeValues()), changes);
  after.sort();
  return `#/${to}?${after}`.replace(/\?$/, "");
}

/** Follow such a link. With `replace`, it takes this view's place in the history. Without `redraw`, the view stays. */
export function go(changes, { to = area(), replace = false, redraw = true } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link(changes, to));
  dispatchEvent(new CustomEvent("hashchange", { detail: { redraw } }));
}

/** What the main view is drawn from: everything but the open document. */
export const viewKey = () => link(Object.fromEntries(PANEL.map((name) => [name, null])));

/** Call `listener(event)` whenever the address changes. */
export function onChange(listener) {
  addEventListener("hashchange", (event) => {
    rememberArea();
    listener(event);
  });
}

const rememberArea = () => remember(`area ${area()}`, viewKey().replace(/^[^?]*/, ""));

// Memory is of one index, since another may be served at the same address tomorrow.
let owner = null;

export function belongTo(indexName) {
  owner = indexName;
  rememberArea();
}

/** Keep a JSON value while this tab is open, through reloads. If `lasting`, keep it for other tabs and days too. */
export function remember(name, value, lasting = false) {
  if (owner != null) (lasting ? localStorage : sessionStorage).setItem(`${owner}/${name}`, JSON.stringify(value));
}

export function recall(name, fallback = null) {
  const key = `${owner}/${name}`;
  return JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key)) ?? fallback;
}

export const colorScheme = {
  get: () => localStorage.getItem("theme") ?? "",
  set: (name) => localStorage.setItem("theme", name),
};

/** The address of a list of hits that starts afresh: nothing is kept of the present selection. */
export const freshLink = (changes) =>
  link({ ...Object.fromEntries([...SCOPE, ...PANEL, "view"].map((name) => [name, null])), ...changes }, "search");

export const toggled = (name, value) =>
  all(name).includes(value) ? all(name).filter((own) => own !== value) : [...all(name), value];

export const filterLink = (field, value, to = area()) => link({ filter: toggled("filter", `${field}=${value}`) }, to);

/** The concordance of a word or phrase, as it is spelled. The query stays last, where a part of a word is completed. */
export function concordanceLink(words) {
  const phrase = `"${words.replaceAll('"', " ")}"`;
  const query = get("q").trim();
  const q = query ? `${phrase} AND (${query})` : phrase;
  return link({ q, view: "concordance", ranking: null, min_score: null }, "search");
}
