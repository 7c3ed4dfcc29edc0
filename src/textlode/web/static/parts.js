// The ways from a result to its documents: the card of the chosen ones, and a chart by time or by any field.

import { download, fetchJson, runJob } from "./api.js";
import { stackedColumns, stackedRows } from "./charts.js";
import { counted, h, heading, number, put } from "./dom.js";
import { setLink } from "./selection.js";
import { get, link, scope } from "./state.js";
import { action, documentLink, downloads, menu } from "./widgets.js";

const [FIRST, STEP, FEW] = [10, 60, 10];

export const resultPath = (job, route) => `explore/results/${job.id}/${route}`;
export const isWhole = ({ result }) => result.counted === result.selected;

/** A button that has a job make a file from the selection, and downloads it. */
export function fileButton(text, path, values, title) {
  const label = h("span", text);
  async function save() {
    const job = await runJob(`explore/${path}`, { ...scope(), ...values }, undefined, () => put(label, "Working…"));
    await download("GET", `jobs/${job.id}/files/${job.result.file}`);
  }
  return action(label, () => save().finally(() => put(label, text)), { title });
}

/** The documents of a part of a result, as the API takes it, under its name and whatever is to be said `about` it.
 *
 * `clear` has the changes to the address that unchoose it. A card that has some is brought into view.
 */
export async function partCard(job, part, signal, { about, clear } = {}) {
  const path = resultPath(job, "part");
  const set = await fetchJson(path, { ...part, k: FIRST }, signal);
  const list = h("ol.titles");
  const more = action("Show more", async () => show(await fetchJson(path, { ...part, k: list.children.length + STEP })));
  function show({ first }) {
    const item = ({ id, title, date }) => h("li", documentLink(id, heading(title, id)), date && h("span.count", date));
    put(list, first.map(item));
    more.hidden = first.length >= set.documents;
  }
  show(set);
  const ways = [
    h("a.button.main", { href: setLink(set) }, "Open in Search"),
    h("a.button", { href: setLink(set, "explore") }, "Explore only these"),
    downloads("GET", `${path}/table`, part),
  ];
  const close = clear && h("a.close", { href: link(clear), "aria-label": "Choose none" }, "✕");
  return h(
    "section.card.part-card",
    { "aria-label": "Chosen documents" },
    h(
      clear ? "div.chosen" : "div",
      h("div.title", h("h2", set.name), close),
      h("div.toolbar", h("strong.size", counted(set.documents, "document")), set.documents > 0 && ways),
    ),
    about,
    list,
    more,
  );
}

export const fetchBreakdown = (job, signal) =>
  fetchJson(resultPath(job, "breakdown"), { field: get("trend"), period: get("period") }, signal);

/** The value of a breakdown that is chosen, as a part. */
export function chosenValue(breakdown) {
  if (!breakdown || !(get("value") || get("outside"))) return null;
  return { field: breakdown.field, period: breakdown.period, value: get("value"), outside: get("outside") };
}

/** A breakdown's chart. `stack(value)` gives a value's `parts`, and what to `say` of them. */
export function breakdownCard(job, breakdown, { title, unit, stack, controls }) {
  const { field, period, periods, values, ordered } = breakdown;
  // A share of a handful of documents would look as sure as that of thousands.
  const isUneven = unit !== "count" && ordered && Math.max(...values.map((own) => own.documents)) >= 10 * FEW;
  const stacks = values.map((own) => {
    const { parts, say } = stack(own);
    const chosen = own.value === get("value");
    const href = own.documents > 0 && link({ value: chosen ? null : own.value, outside: null });
    const told = [`${own.value}: ${counted(own.documents, "document")}`, own.documents > 0 && say];
    const pale = isUneven && own.documents > 0 && own.documents < FEW;
    return { label: own.value, title: told.filter(Boolean).join(". "), count: own.documents, href, chosen, parts, pale };
  });
  const toolbar = h(
    "div.toolbar",
    menu("By", "trend", [...new Set([...job.result.fields, field])], field),
    periods?.length > 1 && menu("Period", "period", periods, period),
    controls,
    h("span.gap"),
    downloads("GET", resultPath(job, "breakdown/table"), { field, period }),
  );
  const chart = values.length > 0 && (ordered ? stackedColumns : stackedRows)(title, stacks, unit);
  const pale = stacks.some((own) => own.pale) && `Pale columns have fewer than ${FEW} documents.`;
  return h("section.card.breakdown", h("h2", title), toolbar, chart, h("p.muted", omissions(breakdown), pale));
}

function omissions({ field, period, values, distinct, outside, blank }) {
  const others = h("a.outside", { href: link({ outside: 1, value: null }) }, counted(outside, "document"));
  const have = (count) => (count === 1 ? "has" : "have");
  return [
    values.length > 0 && `Click ${period ? `a ${period}` : "a value"} for its documents. `,
    !period && values.length < distinct && `These are the ${values.length} commonest of ${number(distinct)} values. `,
    outside > 0 && [others, ` ${have(outside)} ${period ? "a date far off this axis" : "only other values"}. `],
    blank > 0 && `${counted(blank, "document")} ${have(blank)} no value in ${field}. `,
  ];
}
