// Extract's values of one field: each leads to its documents, and all can be saved as a field.

import { call, fetchJson } from "./api.js";
import { color, counted, h, number, put } from "./dom.js";
import { setLink } from "./selection.js";
import { link } from "./state.js";
import { bars, folded, toast } from "./widgets.js";

const SHOWN = 6;

export function valuesCard(job, summary, place) {
  const { field, distinct, documents } = summary;
  const list = h("div.values");
  function draw({ values, distinct: matching }) {
    const rows = bars(values.map(([value, set]) => [value, set.documents, setLink(set)]));
    const more =
      matching > values.length && h("p.muted", `${number(matching - values.length)} rarer ones are in the download.`);
    put(list, rows.length ? folded([...rows, ...(more ? [more] : [])], SHOWN) : h("p.muted", "No value has that."));
  }
  async function oninput({ target }) {
    const containing = target.value;
    const found = await fetchJson(`extract/${job.id}/values`, { field, containing }).catch((error) =>
      toast(error.message),
    );
    if (found && containing === target.value) draw(found);
  }
  draw(summary);
  return h(
    "section.card.found",
    { "aria-label": field, style: { "--own": color(place) } },
    h(
      "div.row",
      h("h2", field),
      h("span.gap"),
      h("span.muted", `${counted(distinct, "value")} in ${counted(documents, "document")}`),
    ),
    distinct > SHOWN + 1 &&
      h("input", { type: "search", "aria-label": `Find a value of ${field}`, placeholder: "Find a value", oninput }),
    list,
    saving(job, summary),
  );
}

function saving(job, { field, save_as: suggested }) {
  const name = h("input", { value: suggested, "aria-label": "Field", required: true, maxlength: 64 });
  const outcome = h("div", { role: "status" });
  async function save(values) {
    put(outcome, h("p.muted", "Saving…"));
    try {
      const saved = await call("POST", `extract/${job.id}/field`, values);
      const facet = h("a", { href: link({}, "search") }, saved.field);
      put(outcome, h("p", `Saved for ${counted(saved.documents, "document")}, in the field `, facet, "."));
    } catch (error) {
      const replace = h("button", { onclick: () => save({ ...values, overwrite: true }) }, "Replace them");
      put(outcome, h("p.notice", error.message), error.status === 409 && replace);
    }
  }
  const onsubmit = (event) => (event.preventDefault(), save({ field, name: name.value.trim() }));
  return h(
    "details.keeping",
    h("summary", "Save as a field"),
    h("form.row", { onsubmit }, name, h("button", "Save")),
    outcome,
  );
}
