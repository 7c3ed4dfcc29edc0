// The address holds the view: #/AREA?q=...&filter=...

const SCOPE = ["q", "where", "filter", "ranking", "sort", "relevant", "not_relevant"];
const LISTS = ["filter", "relevant", "not_relevant"];

let completion = null;

export const area = () => location.hash.match(/^#\/(\w+)/)?.[1] ?? "search";
export const parameters = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
export const get = (name) => parameters().get(name) ?? "";
export const all = (name) => parameters().getAll(name);

export function encode(values, encoded = new URLSearchParams()) {
  for (const [name, value] of Object.entries(values)) {
    encoded.delete(name);
    for (const item of [value].flat()) if (item != null && item !== "") encoded.append(name, item);
  }
  return encoded;
}

/** This view with some changes or, given another area, that area with the same documents selected. */
export function link(changes = {}, to = area()) {
  const kept = to === area() ? parameters() : encode(scope());
  if (SCOPE.some((name) => name in changes)) for (const name of ["page", "theme", "group", "doc"]) kept.delete(name);
  return `#/${to}?${encode(changes, kept)}`.replace(/\?$/, "");
}

export function go(changes, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", link(changes));
  dispatchEvent(new Event("hashchange"));
}

/** Which documents the view is about, as the API takes it. */
export function scope() {
  const values = SCOPE.map((name) => [name, LISTS.includes(name) ? all(name) : get(name)]);
  const chosen = Object.fromEntries(values.filter(([, value]) => value.length));
  return chosen.q === completion ? { ...chosen, q: `${completion}*` } : chosen;
}

/** Read this query's last word as a prefix, for as long as the query stays the same. */
export function complete(query) {
  completion = query;
}

export const toggled = (name, value) =>
  all(name).includes(value) ? all(name).filter((own) => own !== value) : [...all(name), value];

export const filterLink = (field, value, to = area()) => link({ filter: toggled("filter", `${field}=${value}`) }, to);

/** The selected documents that have a word or phrase. */
export function wordLink(words) {
  const phrase = `"${words.replaceAll('"', " ")}"`;
  const query = scope().q?.trim();
  return link({ q: query ? `(${query}) AND ${phrase}` : /\W/.test(words) ? phrase : words, ranking: null }, "search");
}
