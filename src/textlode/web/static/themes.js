// Topics or clusters: the list, the chosen one's words and documents, and their trends.

import { get, link, wordLink } from "./state.js";
import { stacks } from "./charts.js";
import { color, counted, h, number, put } from "./dom.js";
import { card, documentLink, downloads, jobDownloads, menu } from "./widgets.js";

const STEP = 15;
const MOST_STACKS = 60;

export function themeView(job, index) {
  const { themes, documents, trend } = job.result;
  const chosen = themes[get("theme")] ? Number(get("theme")) : 0;
  const rows = [...documents.id.keys()].filter((row) => documents.theme[row] === chosen);
  const words = h(
    "p.pills",
    themes[chosen].words.map((word) => h("a.pill", { href: wordLink(word) }, word)),
  );
  return h(
    "div.themes",
    h("nav.card", { "aria-label": "Themes" }, legend(themes, chosen)),
    h("div", trend && trends(job, index, chosen), card(themes[chosen].name, words, documentList(documents, rows))),
  );
}

export function legend(themes, chosen) {
  const most = Math.max(...themes.map((theme) => theme.size));
  return themes.map((theme, n) =>
    h(
      "a.bar.theme",
      {
        href: link({ theme: n }),
        title: theme.name,
        "aria-current": n === chosen && "true",
        "data-key": `theme ${n}`,
        style: { "--share": theme.size / most, "--own": color(n) },
      },
      h("span", theme.name),
      h("span.count", number(theme.size)),
    ),
  );
}

/** Some rows of a result's documents, the most typical first. */
export function documentList(documents, rows) {
  const order = rows.toSorted((a, b) => documents.score[b] - documents.score[a]);
  const list = h("ol.titles");
  const more = h("button", { onclick: () => show(list.children.length + 4 * STEP) }, "Show more");
  function show(count) {
    const item = (row) => h("li", documentLink(documents.id[row], documents.title[row] || documents.id[row]));
    put(list, order.slice(0, count).map(item));
    more.hidden = count >= order.length;
  }
  show(STEP);
  const saving = downloads(
    "POST",
    "export",
    { ids: order.map((row) => documents.id[row]) },
    counted(rows.length, "document"),
  );
  return [list, h("div.toolbar", more, h("span.gap"), saving)];
}

function trends(job, index, chosen) {
  const { themes, trend } = job.result;
  const sizes = trend.values.map((value) => value.documents).sort((a, b) => b - a);
  const room = trend.field === index.date_field ? Infinity : index.fields[trend.field] === "number" ? MOST_STACKS : 12;
  const values = trend.values.filter((value) => value.documents >= (sizes[room - 1] ?? 0)).slice(0, room);
  const fields = [index.date_field, ...index.facets].filter(Boolean).map((name) => [name, name]);
  return h(
    "section.card",
    h(
      "div.toolbar",
      menu("Share by", "trend", fields, trend.field),
      values.length < sizes.length &&
        h("span.muted", `The ${values.length} commonest of ${number(sizes.length)} values`),
      h("span.gap"),
      jobDownloads(job, "trends"),
    ),
    values.length
      ? stacks(values, themes, chosen, (n) => link({ theme: n }))
      : h("p.muted", "These documents have no value."),
  );
}
