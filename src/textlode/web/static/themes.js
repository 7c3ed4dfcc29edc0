// Topics or clusters: the list, their shares over time or by a field, and the chosen one's documents.

import { call } from "./api.js";
import { color, counted, h, number, percent } from "./dom.js";
import { breakdownCard, chosenValue, fetchBreakdown, isWhole, partCard, resultPath } from "./parts.js";
import { get, link } from "./state.js";
import { card, documentLink, jobDownloads, menu, toast } from "./widgets.js";
import { lookUpLink } from "./words.js";

const COUNTS = [2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50];

const modelling = () => ({ count: Number(get("count")) || null, embeddings: get("by") === "meaning" });

export const themeTab = (kind) => ({
  title: kind === "topics" ? "Topics" : "Clusters",
  pinned: true,
  request: () => [kind, { ...modelling(), first_view: true }],
  reported: () => ({ ...modelling(), kind: kind === "topics" ? kind : "clusters" }),
  controls() {
    const counts = [...new Set([...COUNTS, modelling().count ?? 2])].sort((a, b) => a - b);
    return h(
      "div.toolbar",
      menu("How many", "count", [["", "automatic"], ...counts]),
      menu("Alike in", "by", [["", "words"], ["meaning", "meaning"]]),
    );
  },
  view: (job, signal) => themeView(job, kind.slice(0, -1), signal),
});

/** A theme is known by its name, which a new result gives to the same theme or to none. -1 if none is chosen. */
export const chosenTheme = (job) => job.result.themes.findIndex(({ name }) => name === get("theme"));
export const themeColor = (themes, n) => color(themes[n]?.background ? -1 : n);
const bySize = (themes) =>
  [...themes.keys()].sort((a, b) => themes[a].background - themes[b].background || themes[b].size - themes[a].size);
const themeLink = (name) => link({ theme: name === get("theme") ? null : name });

async function themeView(job, kind, signal) {
  const { themes } = job.result;
  const chosen = chosenTheme(job);
  const breakdown = isWhole(job) && (await fetchBreakdown(job, signal));
  const value = chosenValue(breakdown);
  const details =
    chosen >= 0 || value
      ? await themeCard(job, chosen, value, signal, { theme: null, value: null, outside: null })
      : h("div.summaries", bySize(themes).map((n) => summary(job, themes[n], n)));
  return h(
    "div.themes",
    h("div.card", h("nav", { "aria-label": "Themes" }, legend(job)), themeActions(job, kind)),
    h("div", breakdown && shares(job, breakdown, kind, chosen), details),
  );
}

/** The documents of the theme `chosen`, if any, that are also in `part`. A first view has none to offer yet. */
export function themeCard(job, chosen, part, signal, clear) {
  const theme = job.result.themes[chosen];
  const about = theme && [words(theme.words), theme.sentences.map(sentence)];
  if (isWhole(job)) return partCard(job, { ...part, group: theme ? chosen : null }, signal, { about, clear });
  return card(theme?.name ?? "Chosen documents", about, h("p.muted.chosen", "They are listed once all are counted."));
}

const words = (own) => h("p.pills", own.map((word) => h("a.pill", { href: lookUpLink(word) }, word)));
const sentence = ([text, id]) => h("blockquote", documentLink(id, text));
const size = (job, { size: own }) => (isWhole(job) ? number(own) : `≈ ${percent(own / job.result.counted)}`);

const summary = (job, theme, n) =>
  h(
    "section.card",
    { style: { "--own": themeColor(job.result.themes, n) } },
    h("div.title", h("h3", h("a", { href: themeLink(theme.name) }, theme.name)), h("span.count", size(job, theme))),
    h("p.muted", theme.background && "Words that go with any subject: ", theme.words.slice(0, 7).join(", ")),
    theme.sentences.slice(0, 1).map(sentence),
  );

export function legend(job) {
  const { themes } = job.result;
  const entry = (n) => ({
    ...themes[n],
    count: size(job, themes[n]),
    href: themeLink(themes[n].name),
    own: themeColor(themes, n),
  });
  return keys(bySize(themes).map(entry), get("theme"));
}

/** Rows of {name, size, count, href, own}: a colour, its name and its count, over a bar. */
export function keys(entries, chosen) {
  const most = Math.max(...entries.map((entry) => entry.size));
  return entries.map(({ name, size: share, count, href, own }) =>
    h(
      "a.bar.theme",
      {
        href,
        title: name,
        "aria-current": name === chosen && "true",
        "data-key": `theme ${name}`,
        style: { "--share": share / most, "--own": own },
      },
      h("span", name),
      h("span.count", count),
    ),
  );
}

/** The downloads, and a form that saves each document's theme as a field. */
export function themeActions(job, kind) {
  if (!isWhole(job)) return null;
  async function onsubmit(event) {
    event.preventDefault();
    const values = { field: field.value.trim(), overwrite: overwrite.checked };
    try {
      const { documents } = await call("POST", resultPath(job, "field"), values);
      toast(`Saved the field ${values.field} for ${counted(documents, "document")}.`);
      saving.open = false;
    } catch (error) {
      toast(error.message);
    }
  }
  const field = h("input", { value: kind, required: true, maxlength: 64, "aria-label": "The field's name" });
  const overwrite = h("input", { type: "checkbox" });
  const saving = h(
    "details",
    h("summary", `Save the ${kind}s as a field`),
    h("form", { onsubmit }, h("div.row", field, h("button.primary", "Save")), h("label.row", overwrite, "Replace its values")),
  );
  const { themeless } = job.result;
  return h(
    "div.theme-actions",
    themeless > 0 && h("p.muted", `No ${kind} for ${counted(themeless, "document")} with too few words.`),
    jobDownloads(job, "summary", `List of ${kind}s`),
    jobDownloads(job, "documents", "All documents"),
    saving,
  );
}

function shares(job, breakdown, kind, chosen) {
  const { themes } = job.result;
  const unit = get("scale") === "count" ? "count" : "share";
  const drawn = chosen < 0 ? bySize(themes) : [chosen];
  function stack({ counts, documents }) {
    const told = chosen < 0 ? counts.indexOf(Math.max(...counts)) : chosen;
    return {
      parts: drawn.map((n) => [unit === "count" ? counts[n] : counts[n] / (documents || 1), themeColor(themes, n)]),
      say: `${chosen < 0 ? "Most in " : ""}${themes[told].name}: ${number(counts[told])}`,
    };
  }
  const title = `${unit === "count" ? "Documents" : "Share of documents"} in ${themes[chosen]?.name ?? `each ${kind}`}`;
  const controls = menu("Show", "scale", [["", "shares"], ["count", "counts"]]);
  return breakdownCard(job, breakdown, { title, unit, stack, controls });
}
