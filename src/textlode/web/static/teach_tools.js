// Teach's tools for many documents at once: class names to start from, labelling a selection, and renaming.

import { counted, h, number, put } from "./dom.js";

/** The same string for all spellings of a label, as on the server. */
export const labelKey = (label) => String(label).normalize("NFKC").toLowerCase().trim().split(/\s+/).join(" ");

const tool = (title, submit, ...body) =>
  h(
    "details.card.tool",
    h("summary", title),
    h("form", { "aria-label": title, onsubmit: (event) => (event.preventDefault(), submit()) }, body),
  );

const labelBox = (title) =>
  h("input", { "aria-label": title, placeholder: title, list: "known-labels", maxlength: 256, autocomplete: "off" });

function fill(select, choices) {
  const { value } = select;
  put(
    select,
    choices.map(([own, text]) => h("option", { value: own, selected: own === value }, text)),
  );
}

/** Each tool has an `element`, and `draw` for when the labels have changed. */
export function namesTool(session) {
  const { classes } = session.overview;
  const line = ({ label, description }) => (description ? `${label}: ${description}` : label);
  const editor = h("textarea", {
    "aria-label": "Class names",
    rows: 4,
    placeholder: "refund\ndelivery: a parcel is late or lost",
  });
  let drawn;
  function submit() {
    const lines = editor.value.split("\n").filter((own) => own.trim());
    const pairs = lines.map((own) =>
      own
        .match(/^(.*?)(?::\s(.*))?$/)
        .slice(1)
        .map((part) => part?.trim() ?? ""),
    );
    session.nameClasses(pairs).then((done) => done && (element.open = false));
  }
  const element = tool(
    "Start from class names",
    submit,
    h(
      "p.muted",
      "Name two classes or more, one a line. A description after a colon helps. You get predictions with no labels.",
    ),
    editor,
    h("div.row", h("button.primary", "Use these names"), h("small.muted", "Downloads a language model once.")),
  );
  let isFirst = (element.open = !classes.length);
  function draw() {
    if (isFirst && session.overview.classes.length && !editor.value) isFirst = element.open = false;
    const named = session.overview.classes
      .filter((own) => own.description != null)
      .map(line)
      .join("\n");
    if (named !== drawn) editor.value = drawn = named;
  }
  return { element, draw };
}

export function selectionTool(session) {
  const input = labelBox("Label to give");
  const which = h("select", { "aria-label": "Which documents" });
  const button = h("button.primary");
  const size = () => session.overview[which.value === "fill" ? "unlabelled" : "selected"];
  function submit() {
    const [label, action, count] = [input.value.trim(), which.value, session.overview.selected];
    const what = { add: `+ ${label}`, remove: `− ${label}` }[action] ?? label;
    if (label) session.editMany("teach/selection", { ...session.asked, label, action, count }, what).then(clear);
  }
  const clear = (done) => done && ((input.value = ""), (which.value = "fill"), draw());
  function draw() {
    const { selected, unlabelled } = session.overview;
    const all = `all ${number(selected)}`;
    fill(which, [
      ["fill", `Give it to the ${number(unlabelled)} with no label`],
      ["set", `Give it to ${all}, in place of their labels`],
      ["add", `Give it to ${all}, beside their labels`],
      ["remove", `Take it from ${all}`],
    ]);
    put(button, `${which.value === "remove" ? "Take from" : "Label"} ${counted(size(), "document")}`);
    button.disabled = !size();
  }
  input.required = true;
  which.onchange = draw;
  return { element: tool("Label the whole selection", submit, input, which, h("div.row", button)), draw };
}

export function renameTool(session) {
  const old = h("select", { "aria-label": "Label to change", required: true });
  const input = labelBox("New name");
  const [button, note] = [h("button.primary"), h("p.muted")];
  const change = (label, what) =>
    session.editMany("teach/rename", { field: session.field, old: old.value, new: label }, what).then(clear);
  const clear = (done) => done && ((input.value = old.value = ""), draw());
  const remove = h("button", { type: "button", onclick: () => old.reportValidity() && change(null, `− ${old.value}`) });
  function draw() {
    const { classes } = session.overview;
    fill(old, [["", "Choose a label…"], ...classes.map(({ label }) => [String(label), String(label)])]);
    const [from, into] = [old, input].map(({ value }) =>
      classes.find((own) => labelKey(own.label) === labelKey(value)),
    );
    put(button, into && into !== from ? "Merge" : "Rename");
    put(remove, "Remove everywhere");
    put(
      note,
      from
        ? `This changes ${counted(from.given, "document")}, selected or not.`
        : "To merge two, give one the other's name.",
    );
  }
  input.required = true;
  old.onchange = input.oninput = draw;
  const submit = () => input.value.trim() && change(input.value.trim(), `${old.value} → ${input.value.trim()}`);
  return {
    element: tool("Rename, merge or remove a label", submit, old, input, note, h("div.row", button, remove)),
    draw,
  };
}
