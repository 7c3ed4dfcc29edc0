// Extract's editor of rules. It marks a mistake where it stands, and explains the syntax.

import { call } from "./api.js";
import { h, marked, put } from "./dom.js";

const PAUSE = 500;

export const EXAMPLE = `use date money
percentage = /\\d+(\\.\\d+)?/ ("%" | "pct" | "per cent")
company = /[A-Z]\\w+/+ [Inc, Corp, Ltd, Co]`;

const SYNTAX = [
  ["name = pattern", "A rule, one a line. What it finds is listed under its name."],
  ["use date, money", "Built-in rules: email, url, phone, date and money"],
  ['"new york"', "These words, in any letter case"],
  ["[Oslo, New York]", "Any entry of the list"],
  ["/INV-\\d+/", "A regular expression. /.../i ignores case."],
  ["word  number  sign", "Any one such. Also capitalized, uppercase, lowercase and token."],
  ["a b", "a, and then b"],
  ["(a | b)", "a or b"],
  ["a?  a*  a+  a{2,4}", "At most once, any number of times, at least once, two to four times"],
  ['!"the" word', "A word, unless it is “the”"],
  ['"paid" sum:money', "An earlier or built-in rule, here also listed as a part called sum"],
  ["_title = [Mr, Dr]", "A rule for other rules to use, which is not listed"],
  ["# words", "A comment"],
];

/** `onType` gets the text whenever it changes, and `onRun` when it is to be run. `check` says if it has no mistake. */
export function rulesEditor(text, onType, onRun) {
  const box = h(
    "textarea",
    { "aria-label": "Rules", rows: 7, spellcheck: "false", autocapitalize: "off", "data-key": "rules" },
    text,
  );
  const behind = h("div.behind", { "aria-hidden": "true" }); // the same text, unseen, with the mistake marked
  const message = h("div", { role: "status", id: "rule-mistake" });
  let timer;

  function show(mistake) {
    box.setAttribute("aria-invalid", String(!!mistake));
    if (!mistake?.line) return (put(behind), put(message, mistake && h("p.mistake", mistake.problem)));
    const lines = box.value.split("\n").map((line) => Array.from(line));
    const before = lines.slice(0, mistake.line - 1).flatMap((line) => [...line, "\n"]);
    const line = lines[mistake.line - 1] ?? [];
    // A mistake at the end of a line is marked on its last character.
    const column = Math.max(0, Math.min(mistake.column, line.length) - 1);
    const width = Array.from(
      line
        .slice(column)
        .join("")
        .match(/^\s*\S*/)[0],
    ).length;
    const start = before.length + column;
    put(behind, marked(`${box.value}\n`, [[start, start + Math.max(width, 1)]]));
    behind.scrollTop = box.scrollTop;
    const caret = [...before, ...line.slice(0, mistake.column - 1)].join("").length;
    const onclick = () => (box.setSelectionRange(caret, caret), box.focus());
    const place = h("button", { onclick }, `Line ${mistake.line}, column ${mistake.column}`);
    put(message, h("p.mistake", place, " ", mistake.problem));
  }

  async function check() {
    clearTimeout(timer);
    const rules = box.value;
    const { mistake } = await call("POST", "extract/check", { rules });
    if (rules === box.value) show(mistake);
    return !mistake;
  }

  box.addEventListener("input", () => {
    put(behind);
    onType(box.value);
    clearTimeout(timer);
    timer = setTimeout(() => check().catch(() => {}), PAUSE);
  });
  box.addEventListener("scroll", () => (behind.scrollTop = box.scrollTop));
  box.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && onRun());
  box.setAttribute("aria-describedby", message.id);
  const help = SYNTAX.map(([pattern, meaning]) => [h("dt", h("code", pattern)), h("dd", meaning)]);
  const element = [
    h("div.editor", behind, box),
    message,
    h("div.row", h("button.primary", { onclick: onRun }, "Run"), h("span.muted", "or Ctrl-Enter")),
    h("details.rule-help", h("summary", "How to write rules"), h("dl", help)),
  ];
  return { element, check, text: () => box.value };
}
