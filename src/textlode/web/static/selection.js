// The selection as chips, which every area obeys. Any set of documents can become one.

import { call, fetchJson } from "./api.js";
import { counted, h, put } from "./dom.js";
import { all, get, go, link, scope, toggled } from "./state.js";
import { action, toast } from "./widgets.js";

/** Search shows a set as a list, whatever view it had last. */
const withSet = ({ key }, to) => ({ set: [...new Set([...all("set"), key])], ...(to === "search" && { view: null }) });

/** The address that adds a set, which the server has kept as {key, name, documents}, to the selection. */
export const setLink = (set, to = "search") => link(withSet(set, to), to);

/** Make a chip of a kept set, or of {name, ids}, and show its documents in an area. */
export async function select(set, to = "search") {
  go(withSet(set.key ? set : await call("POST", "sets", set), to), { to });
}

export async function showChips(root, index, signal) {
  const named = (key) =>
    fetchJson(`sets/${encodeURIComponent(key)}`, {}, signal).then(
      (set) => set.name,
      () => "A set that is no longer kept",
    );
  const names = await Promise.all(all("set").map(named));
  signal.throwIfAborted();
  const chip = (text, changes) =>
    h("a.pill", { href: link(changes), title: text, "aria-label": `Remove ${text}` }, h("span", text), "✕");
  const marks = (name, text) => all(name).length > 0 && chip(text(all(name).length), { [name]: null });
  const chips = [
    all("set").map((key, n) => chip(names[n], { set: toggled("set", key) })),
    all("filter").map((filter) => chip(filter.replace("=", ": ").replace(/(?<=-\d\d)\.\./, " to "), { filter: toggled("filter", filter) })),
    get("where") && chip(get("where"), { where: null }),
    get("exact") && chip("Exact words", { exact: null }),
    get("min_score") && chip(`Score of ${get("min_score")} or more`, { min_score: null }),
    marks("relevant", (n) => (get("q").trim() ? `${n} marked relevant` : `Like ${counted(n, "document")}`)),
    marks("not_relevant", (n) => `${n} marked not relevant`),
  ];
  const query = get("q").trim();
  const narrowed = chips.flat().some(Boolean) || query;
  const told = h("span.muted", "Selected: ", query ? `matches of “${query}”` : !narrowed && "all documents");
  put(root, told, chips, narrowed && saving(index, names.at(-1) ?? query));
}

/** A button that opens a form, which gives every selected document a value of a field. */
function saving(index, suggested) {
  const input = (title, attributes) =>
    h("label.menu", title, h("input", { name: title.toLowerCase(), required: true, maxlength: 256, ...attributes }));
  const save = h("button.primary");
  let count; // what the button promises
  async function open() {
    count = (await fetchJson("search", { ...scope(), k: 0 })).total;
    put(save, `Save for ${counted(count, "document")}`);
    show(true);
  }
  async function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(form));
    try {
      const saved = await call("POST", "selection/field", { ...scope(), ...values, count });
      toast(`Saved ${saved.field}: ${values.value} for ${counted(count, "document")}.`);
      show(false);
    } catch (error) {
      toast(error.message);
    }
  }
  const form = h(
    "form.saving",
    { hidden: true, onsubmit, "aria-label": "Save as a field" },
    input("Field", { value: "tag", list: "tag-fields" }),
    h("datalist", { id: "tag-fields" }, index.label_fields.map((value) => h("option", { value }))),
    input("Value", { value: suggested }),
    save,
    h("button", { type: "button", onclick: () => show(false) }, "Cancel"),
  );
  const button = action("Save as a field…", open, { class: "link" });
  function show(isOpen) {
    form.hidden = !isOpen;
    button.hidden = isOpen;
    (isOpen ? form.elements.value : button).focus();
  }
  return [button, form];
}
