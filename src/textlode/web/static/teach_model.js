// Teach's classifier: it retrains after each answer, and its predictions follow.

import { download } from "./api.js";
import { counted, h, percent, put } from "./dom.js";
import { action, bars, card, downloads, watchJob } from "./widgets.js";

// The most documents that are predicted unasked: by their words, and where each must be embedded first.
const UNASKED = 20_000;
const UNASKED_BY_MEANING = 1_000;
const PAUSE = 1500;

export class Learner {
  score = h("div.score", { role: "status" });
  predicted = h("div.predicted-labels", { role: "group", "aria-label": "Predicted labels" });
  predictions = h("div.predicting");
  element = card("Classifier", this.score, this.predicted, this.predictions);
  next = []; // the documents to offer, best first
  trained = false;
  behind = false; // whether the labels have changed since the last predictions

  constructor(session) {
    this.session = session;
  }

  get unasked() {
    const { index, overview } = this.session;
    return index.documents <= (overview.classes.some((own) => own.description != null) ? UNASKED_BY_MEANING : UNASKED);
  }

  /** One round at a time. Labels that arrive during a round get one more. Progress is shown in `place`. */
  retrain(place = this.score) {
    Object.assign(this, { stale: true, place });
    this.training ??= this.rounds().finally(() => {
      this.training = null;
      this.score.removeAttribute("aria-busy");
    });
    return this.training;
  }

  async rounds() {
    const { session } = this;
    clearTimeout(this.timer);
    this.score.setAttribute("aria-busy", "true");
    try {
      while (this.stale) {
        this.stale = false;
        const place = this.trained && this.place === this.score ? h("div") : this.place;
        this.learn(await watchJob(place, "teach/lesson", { ...session.asked, skip: session.skipped }, session.signal));
      }
    } catch (error) {
      put(this.score, h("p.notice", error.message));
      throw error;
    } finally {
      if (this.behind && this.trained && this.unasked) this.timer = setTimeout(() => this.predict(), PAUSE);
    }
  }

  learn({ result: { trained, accuracy, held_out: heldOut, next, problem } }) {
    Object.assign(this, { trained, next });
    const wanted = trained
      ? "Label a few more of each class to see a score."
      : "Label documents of two classes to start.";
    put(
      this.score,
      accuracy == null
        ? h("p.muted", wanted)
        : [h("strong", percent(accuracy)), h("p.muted", `right on ${counted(heldOut, "held-out label")}`)],
      problem && h("p.notice", problem),
    );
    this.draw();
  }

  /** It goes on when the view is left, and one runs at a time, so that the newest predictions are the last saved. */
  predict() {
    const { session } = this;
    this.queue = Promise.resolve(this.queue).then(async () => {
      let problem;
      Object.assign(this, { behind: false, running: true });
      try {
        await watchJob(this.predictions, "teach/predict", this.unasked ? { field: session.field } : session.asked);
        await session.survey();
      } catch (error) {
        problem = error.message;
      }
      Object.assign(this, { problem, running: false });
      this.draw();
    });
    return this.queue;
  }

  draw() {
    const { index, overview, field, scope, asked } = this.session;
    const found = overview.classes.filter((own) => own.predicted).sort((a, b) => b.predicted - a.predicted);
    const rows = bars(found.map((own) => [String(own.label), own.predicted, "#"]));
    rows.forEach((row, n) => (row.onclick = (event) => this.session.view.open(event, found[n].label, true)));
    const note = this.behind ? "Predicted before your last answers" : `Predicted, and kept in ${field}_predicted`;
    put(this.predicted, rows.length > 0 && [h("p.muted", `${note}:`), h("div.rows", rows)]);
    if (this.running) return;
    const documents = counted(this.unasked ? index.documents : overview.selected, "document");
    put(
      this.predictions,
      this.problem && h("p.notice", this.problem),
      this.trained && [
        action(`Predict for ${documents}`, () => this.predict(), { "data-key": "predict" }),
        action("Download the model", () => download("POST", "teach/model", asked), { "data-key": "model" }),
      ],
      rows.length > 0 && downloads("POST", "export", { ...scope, view: "documents" }, "Predictions"),
    );
  }
}
