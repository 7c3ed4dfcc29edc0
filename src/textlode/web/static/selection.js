// The selection as chips, which every area obeys. Any set of documents can become one.

import { call, fetchJson } from "./api.js";
import { counted, h, put } from "./dom.js";
import { all, get, go, link, scope, toggled } from "./state.js";
import { toast } from "./widgets.js";

const withSet = ({ key }) => ({ set: [...new Set([...all("set"), key])] });

/** The address that adds a set, which the server has kept as {key, name, documents}, to the selection. */
export const setLink = (set, to = "search") => link(withSet(set), to);

/** Make a chip of a kept set, or of {name, ids}, and show its documents in an area. */
export async function select(set, to = "search") {
  go(withSet(set.key ? set : await call("POST", "sets", set)), { to });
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
  const marks = (name, text) => all(name).length > 0 && chip(`${all(name).length} marked ${text}`, { [name]: null });
  const chips = [
    all("set").map((key, n) => chip(names[n], { set: toggled("set", key) })),
    all("filter").map((filter) => chip(filter.replace("=", ": "), { filter: toggled("filter", filter) })),
    get("where") && chip(get("where"), { where: null }),
    marks("relevant", "relevant"),
    marks("not_relevant", "not relevant"),
  ];
  const narrowed = chips.flat().some(Boolean) || get("q");
  put(root, chips, narrowed && saving(index, names.at(-1) ?? get("q")));
}

/** A button that opens a form, which gives every selected document a value of a field. */
function saving(index, suggested) {
  const input = (title, attributes) =>
    h("label.menu", title, h("input", { name: title.toLowerCase(), required: true, maxlength: 256, ...attributes }));
  async function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(form));
    try {
      const saved = await call("POST", "selection/field", { ...scope(), ...values });
      toast(`Saved ${saved.field}: ${saved.value} for ${counted(saved.documents, "document")}.`);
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
    h("button.primary", "Save"),
    h("button", { type: "button", onclick: () => show(false) }, "Cancel"),
  );
  const button = h("button.link", { onclick: () => show(true) }, "Save as a field…");
  function show(open) {
    form.hidden = !open;
    button.hidden = open;
    (open ? form.elements.value : button).focus();
  }
  return [button, form];
}
