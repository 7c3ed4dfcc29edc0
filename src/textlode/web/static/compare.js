// Compare: the words that set two groups of the selected documents apart.

import { counted, h, number } from "./dom.js";
import { partCard } from "./parts.js";
import { get, places } from "./state.js";
import { empty, jobDownloads, menu } from "./widgets.js";
import { cleaning, cleaningMenu, wordList } from "./words.js";

places({ span: ["groups"], first: ["groups", "span"], second: ["groups", "span"] });

export const compareTab = {
  title: "Compare",
  request() {
    const [field, period, first, second] = ["groups", "span", "first", "second"].map((name) => get(name) || null);
    return ["compare", { field, period, first, second, ...cleaning() }];
  },
  reported: () => ({ by: get("groups") || null }),
  controls: () => null,
  view: compareView,
};

async function compareView(job, signal) {
  const { fields, field, period, periods, first, second, choices, sides, both } = job.result;
  const values = choices.map(([value, count]) => [value, `${value} (${number(count)})`]);
  const toolbar = h(
    "div.toolbar",
    menu("Groups by", "groups", [...new Set([...fields, field])], field),
    periods?.length > 1 && menu("Period", "span", periods, period),
    menu("Compare", "first", values, first),
    menu("with", "second", [["", "all the others"], ...values]),
    h("span.gap"),
    cleaningMenu(),
    jobDownloads(job, "keywords"),
  );
  if (first === second || sides.some((side) => !side.documents))
    return [toolbar, empty("There is only one group", "Choose two values that the selected documents have, or another field.")];
  const side = async ({ name, words }, group) =>
    h(
      "div",
      wordList(`Typical of ${name}`, "The count, and how much commoner than in the other group.", words, "g2"),
      await partCard(job, { group }, signal),
    );
  const overlap = both > 0 && h("p.notice", `In both groups: ${counted(both, "document")}.`);
  return [toolbar, overlap, h("div.words", await Promise.all(sides.map(side)))];
}
