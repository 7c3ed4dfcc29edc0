// Explore: words, topics, clusters and the map of whatever is selected.

import { get, places, scope, wordLink } from "./state.js";
import { logLogChart } from "./charts.js";
import { h, number, put } from "./dom.js";
import { mapView } from "./map.js";
import { themeView } from "./themes.js";
import { bars, card, folded, jobDownloads, menu, notices, sampleNote, tabs, watchJob } from "./widgets.js";

const TABS = { words: "Words", topics: "Topics", clusters: "Clusters", map: "Map" };
const COUNTS = [2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50];

places({ theme: ["tab", "count", "by", "color"] });

let last = {}; // choosing a topic or a colour draws the same result again

export async function showExplore(root, index, signal) {
  const tab = get("tab") in TABS ? get("tab") : "words";
  const trend = get("trend") || index.date_field || index.facets[0];
  const options = { words: {}, map: { count: Number(get("count")) || null, embeddings: get("by") === "meaning" } };
  const values = { ...scope(), ...(options[tab] ?? { ...options.map, trend }) };
  const choice = () => tabs("tab", TABS);
  const key = JSON.stringify([tab, values, index.commit]);
  if (last.key !== key) {
    const place = h("div", h("p.state", "Reading the documents…"));
    put(root, h("div.toolbar", choice()), place);
    last = { key, job: await watchJob(place, `explore/${tab}`, values, signal) };
  }
  const { job } = last;
  const toolbar = h(
    "div.toolbar",
    choice(),
    sampleNote(job.result),
    h("span.gap"),
    tab !== "words" && [
      menu("Compare by", "by", [["", "Words"], ["meaning", "Meaning"]]),
      menu("How many", "count", [["", "Automatic"], ...COUNTS.map((count) => [count, count])]),
      jobDownloads(job, "summary", tab === "topics" ? "Topics" : "Clusters"),
      jobDownloads(job, "documents", "Documents"),
    ],
  );
  const view = { words: wordView, map: mapView }[tab] ?? themeView;
  put(root, toolbar, notices(job.notices), view(job, index));
}

function wordView(job) {
  const { summary, charts, words, collocations, keywords } = job.result;
  const figure = (value, name, digits) => value != null && h("div.card", h("strong", number(value, digits)), name);
  const list = (title, table, note, rows, digits) =>
    card(
      title,
      h("p.muted", rows.length ? note : "None in these documents."),
      folded(
        bars(
          rows.map(([text, value]) => [text, value, wordLink(text)]),
          digits,
        ),
        15,
      ),
      rows.length > 0 && jobDownloads(job, table),
    );
  const distinctive = keywords
    ? list(
        "Distinctive words",
        "keywords",
        "Against the rest, by G².",
        keywords.map((row) => [row.word, row.g2]),
      )
    : card("Distinctive words", h("p.muted", "Search or choose a filter to see what sets those documents apart."));
  return [
    h(
      "div.figures",
      figure(summary.documents, "documents"),
      figure(summary.tokens, "words"),
      figure(summary.distinct, "distinct words"),
      figure(summary.seen_once, "seen only once"),
      figure(summary.zipf_exponent, "Zipf exponent", 2),
    ),
    h(
      "div.words",
      keywords && distinctive,
      list(
        "Frequent words",
        "words",
        "No stop words or numbers.",
        words.map((row) => [row.word, row.count]),
      ),
      list(
        "Phrases",
        "collocations",
        "Pairs that belong together, by G².",
        collocations.map((row) => [row.words, row.g2]),
      ),
      h(
        "div.charts",
        charts.map((chart) => card(chart.title, logLogChart(chart))),
        !keywords && distinctive,
      ),
    ),
  ];
}
