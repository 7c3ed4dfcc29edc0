// Words: the selection's statistics, and one word that is looked up in it.

import { download } from "./api.js";
import { logLogChart, strip } from "./charts.js";
import { color, counted, h, number } from "./dom.js";
import { breakdownCard, chosenValue, fetchBreakdown, fileButton, isWhole, partCard } from "./parts.js";
import { concordanceLink, get, go, link } from "./state.js";
import { action, bars, card, empty, folded, jobDownloads, menu } from "./widgets.js";

const WINDOWS = [1, 2, 3, 5, 10, 20];

export const lookUpLink = (word) => link({ tab: "words", word, value: null, outside: null });

export const cleaning = () => ({ clean: Boolean(get("clean")) });
export const cleaningMenu = () =>
  menu("Quotes, signatures, addresses", "clean", [["", "counted"], ["1", "left out"]]);

export const wordsTab = {
  title: "Words",
  request() {
    if (!get("word")) return ["words", { ...cleaning(), first_view: true }];
    return ["word", { ...cleaning(), word: get("word"), window: Number(get("window")) || 5 }];
  },
  controls() {
    const attributes = { value: get("word"), maxlength: 256, placeholder: "A word, a phrase, or tax*", "data-key": "word" };
    const input = h("input", { ...attributes, "aria-label": "Word to look up", autocapitalize: "off" });
    function onsubmit(event) {
      event.preventDefault();
      go({ word: input.value.trim() });
    }
    const back = get("word") && h("a", { href: lookUpLink(null) }, "← All words");
    return h("form.toolbar.look-up", { onsubmit }, input, h("button", "Look up"), back, h("span.gap"), cleaningMenu());
  },
  view: (job, signal) => (job.result.categories ? wordView(job, signal) : statistics(job)),
};

const figure = (value, name, digits) => value != null && h("div.card", h("strong", number(value, digits)), name);

/** A card of words, each with its count, over a bar as long as its `strength`. Each leads to that word. */
export function wordList(title, note, rows, strength, ...more) {
  const text = (row) => row.word ?? row.words;
  const links = bars(rows.map((row) => [text(row), row[strength], lookUpLink(text(row))]));
  rows.forEach((row, n) => {
    const ratio = row.times_as_frequent;
    const times = row.elsewhere === 0 ? "only" : ratio && `${number(ratio, ratio < 10 ? 1 : 0)}×`;
    links[n].lastChild.replaceWith(h("span.count", number(row.count)), times ? h("span.count.times", times) : "");
  });
  return card(title, h("p.muted", rows.length ? note : "None in these documents."), folded(links, 15), rows.length > 0 && more);
}

function statistics(job) {
  const { summary, charts, words, collocations, keywords, reference } = job.result;
  const saving = (table) => isWhole(job) && jobDownloads(job, table);
  const rest = reference.sampled < reference.others ? `a random ${number(reference.sampled)} of the other` : "the other";
  const distinctive = keywords
    ? wordList("Distinctive words", `The count, and how much commoner than in ${rest} documents.`, keywords, "g2", saving("keywords"))
    : card("Distinctive words", h("p.muted", "Search or choose a filter to see what sets those documents apart."));
  const matrix = card(
    "Counts for R or Python",
    h("p.muted", "The document-term matrix: how often each document has each word."),
    h(
      "span.downloads",
      { role: "group", "aria-label": "Matrix" },
      fileButton("Matrix Market", "matrix", cleaning()),
      action("Long table (CSV)", () => download("GET", `jobs/${job.id}/tables/matrix`, {})),
    ),
  );
  return [
    h(
      "div.figures",
      figure(summary.documents, "documents"),
      figure(summary.tokens, "words"),
      figure(summary.distinct, "distinct words"),
      figure(summary.seen_once, "seen only once"),
    ),
    h(
      "div.words",
      keywords && distinctive,
      wordList("Frequent words", "No stop words or numbers.", words, "count", saving("words")),
      wordList("Phrases", "Pairs that belong together, the firmest first.", collocations, "g2", saving("collocations")),
      h("div.charts", !keywords && distinctive, isWhole(job) && matrix, charts.map((own) => card(own.title, logLogChart(own)))),
    ),
  ];
}

async function wordView(job, signal) {
  const { categories, collocates } = job.result;
  const word = get("word");
  if (!categories[0].count)
    return empty(`No selected document has “${word}”`, "A word is looked up as it is spelled. End it with * for all its forms.");
  const windows = WINDOWS.map((width) => [width, `${counted(width, "word")} each side`]);
  const near = wordList("Words near it", "How often, with the most striking first.", collocates, "g2", jobDownloads(job, "collocates"));
  near.firstChild.after(menu("Within", "window", windows, get("window") || "5"));
  const context = h("p", h("a", { href: concordanceLink(word) }, "Read it in context"));
  return h("div.themes.reversed", near, await categoryView(job, 0, signal, context));
}

/** A word's or a category's figures, its rate by time or by a field, where it stands, and its documents. */
export async function categoryView(job, group, signal, more) {
  const { category, count, rate, documents, dp, stretches, matches } = job.result.categories[group];
  const breakdown = await fetchBreakdown(job, signal);
  const value = chosenValue(breakdown);
  const stack = ({ rates, counts }) => ({
    parts: [[rates[group], color(group)]],
    say: `${counted(counts[group], "use")}, or ${number(rates[group], 2)} in 1,000 words`,
  });
  const form = ({ words, count: own }) => h("a.pill", { href: lookUpLink(words) }, words, " ", h("span.count", number(own)));
  const spread = dp < 0.4 ? "evenly" : dp < 0.8 ? "unevenly" : "in few places";
  const about = [
    matches.length > 0 && (matches.length > 1 || matches[0].words !== category) && h("p.pills", matches.map(form)),
    more,
  ];
  return h(
    "div",
    h("div.figures", figure(count, count === 1 ? "use" : "uses"), figure(rate, "in 1,000 words", 2), figure(documents, documents === 1 ? "document" : "documents")),
    breakdown && breakdownCard(job, breakdown, { title: `Uses of ${category} in 1,000 words`, unit: "rate", stack }),
    await partCard(job, { ...value, group }, signal, { about, clear: value && { value: null, outside: null } }),
    count > 0 &&
      card(
        "Where it occurs",
        h("div", { style: { "--own": color(group) } }, strip(stretches)),
        h("p.muted", `From the first document to the last. It occurs ${spread}: Gries's DP is ${number(dp, 2)}, where 0 is even.`),
      ),
  );
}
