// Teach: label the document shown, and the classifier retrains and chooses the next.

import { call, fetchJson } from "./api.js";
import { counted, h, heading, isTyping, marked, number, once, percent, put } from "./dom.js";
import { select } from "./selection.js";
import { get, go, link, places, scope } from "./state.js";
import { Keys } from "./teach_keys.js";
import { MOST_REVIEWED, Session } from "./teach_session.js";
import { labelKey, namesTool, renameTool, selectionTool } from "./teach_tools.js";
import { card, documentLink, downloads, empty, failure, toast } from "./widgets.js";

const FIELDS_SHOWN = 8;
const IN_PLACE = { replace: true, redraw: false };

places({ id: ["field"] });

export async function showTeach(root, index, signal) {
  const overview = await fetchJson("teach/overview", { ...scope(), field: get("field") || "label" }, signal);
  const view = new View(index, overview, signal);
  put(root, view.element);
  view.focusFirstLabel();
  await view.session.start();
}

const submit = (work) => ({ onsubmit: (event) => (event.preventDefault(), work()) });

/** A clicked button takes no focus, or Enter and the space bar would press it again on the next document. */
const clicked = (work) => ({
  onclick: once(work),
  onmousedown: (event) => (event.preventDefault(), document.activeElement.blur()),
});

class View {
  stage = h("section.card.stage", { "aria-label": "Document to label" }, h("p.state", "Choosing a document…"));
  held = h("div.held");
  choices = h("div.choices");
  steps = h("div.row.steps");
  problem = h("div", { role: "alert" });
  tally = h("span.muted");
  known = h("datalist", { id: "known-labels" });
  input = h("input", { "aria-label": "New label", placeholder: "Type a label", maxlength: 256, autocomplete: "off" });
  several = h("input", { type: "checkbox" });

  constructor(index, overview, signal) {
    const session = (this.session = new Session(index, overview, signal, this));
    const shortcuts = {
      s: () => session.next(),
      u: () => session.undo(),
      enter: () => session.several && session.doc?.labels && session.next(),
      digits: (keys) => {
        const pressed = [...new Set(keys)].map((key) => session.overview.classes.find((own) => own.key === key));
        const isAnswer = pressed.every(Boolean) && (session.several || pressed.length === 1);
        return isAnswer && pressed.map((own) => () => session.give(String(own.label)));
      },
    };
    this.keys = new Keys(this.input, shortcuts, toast, signal);
    this.tools = [overview.embeddings && namesTool, selectionTool, renameTool]
      .filter(Boolean)
      .map((make) => make(session));
    this.input.oninput = () => this.drawChoices();
    this.several.onchange = () => (go({ several: this.several.checked ? "yes" : "no" }, IN_PLACE), this.draw());
    const labels = card(
      `Labels in “${session.field}”`,
      this.choices,
      h(
        "form.row",
        submit(() => this.addLabel()),
        this.input,
        h("button.primary", "Add"),
      ),
      this.steps,
      this.problem, // under the buttons, which it must not move
      h("label.row.muted", this.several, "A document can have several"),
    );
    this.element = h(
      "div.teach",
      this.toolbar(index, session.field),
      this.stage,
      h(
        "div.labelling",
        labels,
        this.tools.map((tool) => tool.element),
        this.known,
      ),
      h("div.learning", session.answers.element, session.learner.element),
    );
    this.draw();
  }

  toolbar(index, field) {
    const name = h("input", { value: field, "aria-label": "Field", required: true, size: 12 });
    const others = index.label_fields.filter((own) => own !== field).slice(0, FIELDS_SHOWN);
    return h(
      "div.toolbar",
      h(
        "form.menu",
        submit(() => go({ field: name.value.trim(), several: null })),
        "Labels are saved in the field",
        name,
        h("button", "Switch"),
      ),
      others.length > 0 &&
        h(
          "span.menu.others",
          "or",
          others.map((own) => h("a.pill", { href: link({ field: own, several: null }) }, own)),
        ),
      h("span.gap"),
      this.tally,
      downloads("GET", "teach/labels", { field }, "Labels"),
    );
  }

  /** With no label yet, typing one is all that there is to do. */
  focusFirstLabel() {
    const isElsewhere = isTyping({ target: document.activeElement });
    if (!this.session.overview.classes.length && !isElsewhere) this.input.focus({ preventScroll: true });
  }

  /** What was typed stays in the box unless it is saved. */
  async addLabel() {
    const { session, input } = this;
    const label = input.value.trim();
    if (!label || session.busy) return;
    if (!session.doc) return this.tell("There is no document to give this label to.");
    input.value = "";
    input.blur();
    if (!(await session.give(label, true))) input.value ||= label;
    this.drawChoices();
  }

  /** Open the documents that a count stands for. */
  async open(event, label, predicted) {
    event.preventDefault();
    const { asked, field } = this.session;
    try {
      const set = await call("POST", "teach/set", {
        ...(predicted ? asked : { field }),
        label: String(label),
        predicted,
      });
      // Given labels are counted in the whole index, so the rest of the selection goes.
      const nothing = Object.fromEntries(Object.keys(scope()).map((name) => [name, null]));
      await (predicted ? select(set) : go({ ...nothing, set: set.key }, { to: "search" }));
    } catch (error) {
      toast(error.message);
    }
  }

  quiet() {
    return this.keys.quiet();
  }

  setBusy(busy) {
    this.stage.setAttribute("aria-busy", String(busy));
    this.choices.setAttribute("aria-busy", String(busy));
  }

  tell(problem) {
    put(this.problem, problem && h("p.notice", problem));
  }

  /** The document that Label it asked for is done with, and a reload does not bring it back. */
  leave() {
    if (get("id") && !this.session.signal.aborted) go({ id: null }, IN_PLACE);
  }

  instead(...content) {
    delete this.stage.dataset.id;
    put(this.stage, content);
    this.draw();
    return this.stage;
  }

  waiting() {
    const place = h("div", h("p.state", "Choosing a document…"));
    this.instead(place);
    return place;
  }

  failed(error) {
    this.instead(failure(error, () => this.session.again()));
  }

  finished() {
    const { skipped, overview } = this.session;
    if (!overview.selected)
      return this.instead(empty("No document is selected", "Change the search, or remove a filter."));
    const advice = "Every selected document has a label or was skipped. Change the search, or switch to a new field.";
    const again = h(
      "button",
      clicked(() => this.session.again([])),
      `Show the ${number(skipped.length)} skipped again`,
    );
    const some = overview.selected > MOST_REVIEWED ? `the first ${number(MOST_REVIEWED)}` : "them all";
    const review = h(
      "button",
      clicked(() => this.session.review()),
      `Go through ${some}`,
    );
    this.instead(
      h("div", empty("Nothing left to label", advice), h("p.state", skipped.length > 0 && again, " ", review)),
    );
  }

  show() {
    const { id, title, text, matches, shortened } = this.session.doc;
    put(
      this.stage,
      h("h1", documentLink(id, heading(title, id))),
      this.held,
      h(
        "div.text",
        text.trim() ? marked(text, matches) : h("p.muted", "This document has no text."),
        shortened && h("p.notice", "This is the start. ", documentLink(id, "Open the whole document")),
      ),
    );
    this.stage.dataset.id = id;
    this.draw();
    this.focusFirstLabel();
  }

  /** What the classifier says of the document on show, as far as those classes are still there. */
  guesses() {
    const { doc, overview } = this.session;
    const guessed = [doc?.guess?.predicted ?? doc?.predicted ?? []].flat().map(labelKey);
    return overview.classes.map((own) => own.label).filter((label) => guessed.includes(labelKey(label)));
  }

  draw() {
    const { session } = this;
    const { doc, overview, several } = session;
    const given = doc?.labels && (doc.labels.length ? doc.labels : ["none of these"]);
    const guesses = this.guesses();
    put(
      this.held,
      given ? ["Labelled", given.map((label) => h("span.tag.given", String(label)))] : "No label yet",
      guesses.length > 0 && [
        h("span.gap"),
        "Predicted",
        guesses.map((label) => h("span.tag.predicted", String(label))),
      ],
    );
    const step = (key, text, work) => h("button", { ...clicked(work), "data-key": text }, key && h("kbd", key), text);
    put(
      this.steps,
      step(several && given ? "Enter" : "s", given ? "Next" : "Skip", () => session.next()),
      step("u", "Undo", () => session.undo()),
      several && doc && !given && step(null, "None of these", () => session.give([])),
      given && step(null, "Clear", () => session.clear()),
    );
    this.several.checked = several;
    this.several.disabled = doc?.labels?.length > 1;
    put(
      this.tally,
      `${number(overview.selected - overview.unlabelled)} of ${counted(overview.selected, "document")} labelled`,
    );
    put(
      this.known,
      overview.classes.map(({ label }) => h("option", { value: String(label) })),
    );
    this.drawChoices();
    session.learner.draw();
    for (const tool of this.tools) tool.draw();
  }

  drawChoices() {
    const { session } = this;
    const [guesses, typed] = [this.guesses(), labelKey(this.input.value)];
    const chance = guesses.length === 1 && session.doc.guess?.probability;
    const choice = ({ label, key, given, description }) => {
      const [text, guessed] = [String(label), guesses.includes(label)];
      const counting = {
        href: "#",
        title: `The documents labelled ${text}`,
        onclick: (event) => this.open(event, label, false),
      };
      return h(
        "div.row",
        h(
          guessed ? "button.guess" : "button",
          {
            ...clicked(() => session.give(text)),
            "aria-pressed": String(session.has(label)),
            "data-key": `label ${text}`,
            title: description || null,
            disabled: !session.doc,
          },
          key && h("kbd", key),
          h("span", text),
          guessed && h("small", chance ? `predicted, ${percent(chance)}` : "predicted"),
        ),
        given ? h("a.count", counting, number(given)) : h("span.count", "0"),
      );
    };
    const { classes } = session.overview;
    const shown = classes.length > 10 ? classes.filter(({ label }) => labelKey(label).includes(typed)) : classes;
    const advice = classes.length
      ? "That is a new label. Press Enter to give it."
      : "Type this document's label, and press Enter.";
    put(this.choices, shown.length ? shown.map(choice) : h("p.muted", advice));
  }
}
