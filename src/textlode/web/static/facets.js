// Beside the hits: a histogram of their dates, and counts of their fields' values. Each narrows the selection.

import { fetchJson } from "./api.js";
import { counted, h, number, put, spelled } from "./dom.js";
import { all, filterLink, link, scope } from "./state.js";
import { bars, folded } from "./widgets.js";

const SHOWN = 8;

export const facets = ({ facets: fields, histogram }, signal) =>
  h("aside.facets", (histogram?.counts.length > 1 || histogram?.outside > 0) && dates(histogram), fields.map((own) => facet(own, signal)));

function facet(commonest, signal) {
  const { field } = commonest;
  const list = h("div");
  function show({ counts, more }, isSought) {
    const isChosen = (value) => all("filter").includes(`${field}=${value}`);
    const rows = bars(counts.map(([value, count]) => [spelled(value), count, filterLink(field, value), isChosen(value)]));
    const note = more && h("p.muted", `These are the ${counts.length} commonest. Type above to find others.`);
    if (note) rows.push(note);
    put(list, isSought ? rows : folded(rows, SHOWN, more && "More"), !rows.length && h("p.muted", "No value has these letters."));
  }
  async function oninput({ target }) {
    const containing = target.value;
    try {
      const found = containing ? await fetchJson("facet", { ...scope(), field, containing }, signal) : commonest;
      if (target.value === containing) show(found, Boolean(containing));
    } catch (error) {
      put(list, h("p.notice", error.message));
    }
  }
  show(commonest);
  const box = { type: "search", placeholder: "Find a value", "aria-label": "Find a value", maxlength: 256, oninput };
  return h("section", { "aria-label": field }, h("h2", field), commonest.counts.length > SHOWN && h("input", box), list);
}

function dates({ field, by, counts, spans, outside }) {
  const others = all("filter").filter((own) => !own.startsWith(`${field}=`));
  const most = Math.max(...counts.map(([, count]) => count));
  const column = ([period, count], n) => {
    const value = ["year", "month", "day"].includes(by) ? period : spans[n].join("..");
    const href = count > 0 && link({ filter: [...others, `${field}=${value}`] });
    return h(count ? "a" : "span", { href, title: `${name(n)}: ${number(count)}`, style: { "--share": count / most } });
  };
  const name = (n) => (by === "week" ? spans[n][0] : counts[n][0]);
  return h(
    "section",
    h("h2", `${field} by ${by}`),
    h("div.columns", counts.map(column)),
    h("div.ends.muted", [...new Set([0, counts.length - 1])].map((n) => h("span", name(n)))),
    outside > 0 && h("p.muted", `Not drawn: ${counted(outside, "document")} dated far from the rest.`),
  );
}
