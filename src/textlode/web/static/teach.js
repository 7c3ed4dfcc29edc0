// Teach: label the document shown, and the classifier retrains and chooses the next.

import { get, go, link, places, recall, remember, scope } from "./state.js";
import { call, download, fetchJson, runJob } from "./api.js";
import { counted, h, heading, isTyping, marked, number, percent, put, spelled } from "./dom.js";
import { action, card, documentLink, downloads, empty, toast, watchJob } from "./widgets.js";

const PREDICTED_UNASKED = 20_000; // documents; a larger index waits for the button
const PAUSE = 1500;
const SHOWN = 20_000;

places({ id: ["field"] });

export async function showTeach(root, index, signal) {
  const session = new Session(index, signal);
  put(root, session.element);
  await session.start();
}

class Session {
  stage = h("section.card.stage", { "aria-label": "Document to label" }, h("p.state", "Choosing a document…"));
  choices = h("div.choices");
  score = h("div.score", { role: "status" });
  predictions = h("div");
  counts = new Map();
  lesson = { next: [] };
  current = null; // the document on show; a key labels nothing else
  seen = new Set();
  skipped = [];
  history = [];
  saving = Promise.resolve();

  constructor(index, signal) {
    Object.assign(this, { index, signal, scope: scope(), field: get("field") || "label" });
    this.orderKey = `labels ${this.field}`;
    this.order = recall(this.orderKey, []); // so that each label keeps its key
    this.input = h("input", {
      "aria-label": "New label",
      placeholder: "New label  ( n )",
      maxlength: 256,
      required: true,
    });
    const name = h("input", { value: this.field, "aria-label": "Field", required: true });
    const others = index.label_fields.filter((field) => field !== this.field);
    const submit = (work) => ({ onsubmit: (event) => (event.preventDefault(), work()) });
    this.element = h(
      "div.teach",
      this.stage,
      h(
        "div",
        card(
          "Labels",
          this.choices,
          h(
            "form.row",
            submit(() => this.addLabel()),
            this.input,
            h("button.primary", "Add"),
          ),
          h(
            "div.row",
            h("button", { onclick: () => this.skip() }, h("kbd", "s"), "Skip"),
            h("button", { onclick: () => this.undo() }, h("kbd", "u"), "Undo"),
          ),
        ),
        card("Classifier", this.score, this.predictions),
        card(
          "Keep",
          h("p.muted", "Each label is saved in the index at once, in this field:"),
          h(
            "form.row",
            submit(() => go({ field: name.value.trim(), id: null })),
            name,
            h("button", "Switch"),
          ),
          others.length > 0 &&
            h(
              "p.muted",
              "Or go on from the labels in: ",
              others.map((field) => [h("a", { href: link({ field, id: null }) }, field), " "]),
            ),
          h(
            "div.row",
            downloads("GET", "teach/labels", { field: this.field }, "Labels"),
            action("Model", () => download("POST", "teach/model", { field: this.field })),
          ),
        ),
      ),
    );
    addEventListener("keydown", (event) => this.onKey(event), { signal });
  }

  async start() {
    const job = await watchJob(this.stage, "teach/lesson", { ...this.scope, field: this.field }, this.signal);
    this.field = job.result.field;
    this.counts = new Map(job.result.counts.map(([label, count]) => [String(label), count]));
    this.order = this.order.filter((label) => this.counts.has(label));
    this.learn(job.result);
    await (get("id") ? this.show({ id: get("id") }) : this.advance());
  }

  onKey(event) {
    if (event.key === "Escape" && event.target === this.input) return this.input.blur();
    if (isTyping(event) || event.repeat || event.ctrlKey || event.metaKey || event.altKey || get("doc")) return;
    const label = this.order["1234567890".indexOf(event.key)];
    const keys = { s: () => this.skip(), u: () => this.undo(), n: () => this.input.focus() };
    const work = label ? () => this.label(label) : keys[event.key];
    if (!work) return;
    event.preventDefault();
    work();
  }

  addLabel() {
    if (!this.current) return toast("There is no document to give this label to.");
    if (this.input.value.trim()) this.label(this.input.value.trim());
    this.input.value = "";
    this.input.blur();
  }

  label(label) {
    const shown = this.current;
    if (!shown) return;
    this.history.push(shown);
    this.save(shown, label);
    this.advance();
  }

  skip() {
    if (!this.current) return;
    this.skipped.push(this.current.id);
    this.advance();
  }

  undo() {
    const last = this.history.pop();
    if (!last) return toast("There is nothing to undo.");
    if (this.current) this.seen.delete(this.current.id);
    this.current = null;
    this.save(last, Array.isArray(last.before) || last.before == null ? last.before : String(last.before));
    this.show(last);
  }

  /** Labels reach the server in the order in which they were given. */
  save(shown, label) {
    this.taught = true;
    this.saving = this.saving.then(async () => {
      try {
        const saved = await call("PUT", "teach/label", { field: this.field, id: shown.id, label });
        this.counts = new Map(saved.counts.map(([name, count]) => [String(name), count]));
        this.drawChoices();
        this.retrain();
      } catch (error) {
        this.seen.delete(shown.id);
        toast(`That label was not saved. ${error.message}`);
      }
    });
  }

  /** One round at a time. Labels that arrive during a round get one more. */
  retrain() {
    this.stale = true;
    this.training ??= (async () => {
      clearTimeout(this.timer);
      this.score.setAttribute("aria-busy", "true");
      try {
        while (this.stale) {
          this.stale = false;
          const values = { ...this.scope, field: this.field, skip: this.skipped };
          this.learn((await runJob("teach/lesson", values, this.signal)).result);
        }
      } catch (error) {
        if (!this.signal.aborted) toast(error.message);
      }
      this.score.removeAttribute("aria-busy");
      this.training = null;
      if (this.taught && this.counts.size > 1 && this.index.documents <= PREDICTED_UNASKED) {
        this.timer = setTimeout(() => this.predict(), this.signal.aborted ? 0 : PAUSE);
      }
    })();
    return this.training;
  }

  learn(lesson) {
    this.lesson = lesson;
    const guess = lesson.next.find((own) => own.id === this.current?.id);
    if (guess) Object.assign(this.current, guess);
    const wanted = lesson.trained
      ? "Label a few more of each class to see a score."
      : "Label documents of two classes to start.";
    put(
      this.score,
      lesson.accuracy == null
        ? h("p.muted", wanted)
        : [
            h("strong", percent(lesson.accuracy)),
            h("p.muted", `right on ${counted(lesson.held_out, "held-out label")}`),
          ],
    );
    if (lesson.trained && !this.predictions.hasChildNodes()) this.drawPredictions();
    this.drawChoices();
  }

  /** It goes on when the view is left, and one runs at a time, so that the newest predictions are the last saved. */
  predict() {
    this.predicting = Promise.resolve(this.predicting).then(async () => {
      try {
        const { result } = await watchJob(this.predictions, "teach/predict", { field: this.field });
        const href = link({ q: null, filter: null }, "search");
        this.drawPredictions([
          h("p", `${number(result.documents)} predictions are in the facet `, h("a", { href }, result.field), "."),
          h("p", downloads("POST", "export", { view: "documents" }, "Predictions")),
        ]);
      } catch (error) {
        this.drawPredictions(h("p.notice", error.message));
      }
    });
    return this.predicting;
  }

  drawPredictions(outcome) {
    put(
      this.predictions,
      outcome,
      action(`Predict for ${counted(this.index.documents, "document")}`, () => this.predict()),
    );
  }

  async advance() {
    const unseen = () => this.lesson.next.find((own) => !this.seen.has(own.id));
    this.current = null;
    if (!unseen() && this.seen.size) await this.saving.then(() => this.retrain());
    if (this.current) return;
    if (unseen()) return this.show(unseen());
    delete this.stage.dataset.id;
    const advice = "Every selected document has a label or was skipped. Change the search, or switch to a new field.";
    put(this.stage, empty("Nothing left to label", advice));
    this.drawChoices();
  }

  async show(suggestion) {
    const { id } = suggestion;
    this.seen.add(id);
    this.wanted = id;
    let doc;
    try {
      doc = await fetchJson("document", { ...this.scope, id }, this.signal);
    } catch (error) {
      const next = h("button", { onclick: () => this.advance() }, "Next document");
      return put(this.stage, h("div.state.failed", h("p", error.message), next));
    }
    if (this.wanted !== id) return;
    const name =
      "text" in doc.fields ? "text" : Object.keys(doc.fields).findLast((own) => this.index.fields[own] === "text");
    const before =
      "before" in suggestion
        ? suggestion.before
        : doc.fields[this.field] === ""
          ? null
          : (doc.fields[this.field] ?? null);
    put(
      this.stage,
      h("h1", documentLink(id, heading(doc.title, id))),
      before != null && h("p.notice", `Its label is ${spelled(before) || "none of these"}.`),
      h("div.text", marked(spelled(doc.fields[name]).slice(0, SHOWN), doc.highlights[name] ?? [])),
    );
    this.stage.dataset.id = id;
    this.current = { ...suggestion, before };
    this.drawChoices();
  }

  drawChoices() {
    this.order = [...new Set([...this.order, ...this.counts.keys()])];
    remember(this.orderKey, this.order, true);
    const choice = (label, n) => {
      const guessed = [this.current?.predicted].flat().map(String).includes(label) && this.current?.probability;
      const href = link({ q: null, filter: `${this.field}=${label}` }, "search");
      return h(
        "div.row",
        h(
          guessed ? "button.guess" : "button",
          { onclick: () => this.label(label), "data-key": `label ${label}` },
          n < 10 && h("kbd", (n + 1) % 10),
          h("span", label),
          guessed && h("small", `${percent(guessed)} likely`),
        ),
        h("a.count", { href, title: `The documents labelled ${label}` }, number(this.counts.get(label) ?? 0)),
      );
    };
    put(
      this.choices,
      this.order.length ? this.order.map(choice) : h("p.muted", "Type this document's label, and press Enter."),
    );
  }
}
