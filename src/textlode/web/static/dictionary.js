// Dictionary: counts of the user's own categories of words, which are typed, pasted or read from a file.

import { runJob } from "./api.js";
import { color, h, number } from "./dom.js";
import { get, link, recall, remember } from "./state.js";
import { keys } from "./themes.js";
import { empty, jobDownloads, toast } from "./widgets.js";
import { categoryView, cleaning, cleaningMenu } from "./words.js";

const EXAMPLE = "money: tax*, debt*, interest rate\nconflict: war, wars, enem*";
const LARGEST_FILE = 10_000_000;

export const dictionaryTab = {
  title: "Dictionary",
  request: () => (recall("dictionary") ? ["dictionary", { dictionary: recall("dictionary"), ...cleaning() }] : null),
  blank: () => empty("Count your own categories", "Write a category a line, with its words and phrases. * stands for any letters."),
  controls: editor,
  view: dictionaryView,
};

function editor(index, again) {
  const attributes = { rows: 4, maxlength: 2_000_000, placeholder: EXAMPLE, spellcheck: "false", wrap: "off" };
  const oninput = () => remember("dictionary draft", text.value);
  const text = h("textarea", { ...attributes, oninput, "aria-label": "Dictionary", "data-key": "text" });
  text.value = recall("dictionary draft", "");
  function onsubmit(event) {
    event?.preventDefault();
    remember("dictionary", text.value.trim());
    again();
  }
  async function onchange() {
    try {
      const { result, notices } = await runJob("explore/dictionary/file", await contents(file.files[0]));
      if (notices.length) toast(notices.join(" "));
      text.value = result.text;
      oninput();
      onsubmit();
    } catch (error) {
      toast(error.message);
    }
    file.value = "";
  }
  const file = h("input", { type: "file", hidden: true, onchange, "aria-label": "Dictionary file" });
  return h(
    "form.card.dictionary",
    { onsubmit },
    text,
    h(
      "div.toolbar",
      h("button.primary", "Count"),
      h("button", { type: "button", onclick: () => file.click() }, "Open a file…"),
      h("span.muted", "YAML, LIWC's .dic, or a table with the columns category and word."),
      file,
      h("span.gap"),
      cleaningMenu(),
    ),
  );
}

function contents(file) {
  if (file.size > LARGEST_FILE) throw new Error(`A dictionary can have up to ${LARGEST_FILE / 1e6} MB.`);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.split("base64,")[1] ?? "" });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

async function dictionaryView(job, signal) {
  const { categories } = job.result;
  const chosen = Math.max(categories.findIndex(({ category }) => category === get("category")), 0);
  const entry = ({ category, count }, n) => ({
    name: category,
    size: count,
    count: number(count),
    href: link({ category }),
    own: color(n),
  });
  const list = h(
    "div.card",
    h("h2", "Uses of each category"),
    h("nav", { "aria-label": "Categories" }, keys(categories.map(entry), categories[chosen].category)),
    h(
      "div.theme-actions",
      jobDownloads(job, "categories", "Categories"),
      jobDownloads(job, "documents", "By document"),
      jobDownloads(job, "matches", "Matched words"),
    ),
  );
  return h("div.themes", list, await categoryView(job, chosen, signal));
}
