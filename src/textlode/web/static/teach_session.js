// What Teach does with an answer. One step runs at a time, and a document stays on show until its answer is saved.

import { call, fetchJson } from "./api.js";
import { counted, heading } from "./dom.js";
import { get, scope } from "./state.js";
import { Answers } from "./teach_answers.js";
import { Learner } from "./teach_model.js";
import { labelKey } from "./teach_tools.js";

export const MOST_REVIEWED = 1000;

export class Session {
  doc = null; // the document on show; an answer goes to no other
  busy = false;
  skipped = [];
  reviewed = []; // documents to show before any that the classifier offers
  toggling = new Set(); // the labels that are on their way to or from that document
  saving = Promise.resolve();
  surveys = 0; // how many overviews were asked for, and the number of the one on show
  surveyed = 0;

  /** `view` draws: see teach.js. */
  constructor(index, overview, signal, view) {
    Object.assign(this, { index, overview, signal, view, scope: scope(), field: overview.field });
    this.asked = { ...this.scope, field: this.field };
    this.learner = new Learner(this);
    this.answers = new Answers(`answers ${this.field}`, (answer) => this.undo(answer));
  }

  /** Whether a click adds or removes one label, and does not replace all. */
  get several() {
    return this.doc?.labels?.length > 1 || (get("several") ? get("several") === "yes" : this.overview.several);
  }

  has(label) {
    return (this.doc?.labels ?? []).some((own) => labelKey(own) === labelKey(label));
  }

  /** Run `work` unless a step is running, and say whether it was done. Until then no answer is taken. */
  async step(work) {
    if (this.busy || this.signal.aborted) return false;
    this.view.setBusy((this.busy = true));
    this.view.tell();
    try {
      await this.saving;
      await work();
      return true;
    } catch (error) {
      this.view.tell(error.message);
      return false;
    } finally {
      this.view.setBusy((this.busy = false));
    }
  }

  start() {
    const id = get("id");
    if (!id) return this.step(() => this.advance());
    this.retrain();
    return this.step(async () => {
      try {
        await this.show(await this.fetch(id));
      } catch (error) {
        this.view.failed(error); // and not another document, which might be taken for the one that was asked for
      }
    });
  }

  /** Give the document on show a label, or a list of them. `isNew` allows one that the field does not have. */
  give(label, isNew = false) {
    const { doc } = this;
    if (!doc || this.busy) return Promise.resolve(false);
    if (this.several && !Array.isArray(label)) return this.toggle(doc, label, isNew);
    return this.step(async () => {
      await this.save(
        doc,
        { label, seen: (doc.labels ?? []).map(String), new: isNew },
        String(label) || "none of these",
      );
      await this.advance();
    });
  }

  clear() {
    const { doc } = this;
    return this.step(() => this.save(doc, { label: null, seen: doc.labels.map(String) }, "no label"));
  }

  /** Several may be on their way, since the document stays. They are saved in order. */
  toggle(doc, label, isNew) {
    if (this.toggling.has(label)) return Promise.resolve(false);
    const action = this.has(label) && !isNew ? "remove" : "add";
    const what = `${action === "add" ? "+" : "−"} ${label}`;
    const saved = this.saving.then(() => this.save(doc, { label, action, new: isNew }, what));
    this.toggling.add(label);
    this.view.tell();
    // A step that waits for this one fails with it, so that nobody moves on from a label that was not saved.
    this.saving = saved;
    return saved
      .then(
        () => true,
        (error) => (this.view.tell(error.message), false),
      )
      .finally(() => {
        this.toggling.delete(label);
        if (this.saving === saved) this.saving = Promise.resolve();
      });
  }

  async save(doc, values, what) {
    let saved;
    try {
      saved = await call("PUT", "teach/label", { field: this.field, id: doc.id, version: doc.version, ...values });
    } catch (error) {
      await this.catchUp(doc).catch(() => {});
      // With no reply, the request may still have arrived. Giving the label again is harmless.
      throw new Error(`That label ${error.status ? "was not saved" : "may not be saved"}. ${error.message}`);
    }
    Object.assign(doc, { labels: saved.labels, version: saved.version });
    await this.note(saved, { what, id: doc.id, whom: heading(doc.title?.trim() || doc.text.slice(0, 120), doc.id) });
  }

  /** Show what someone else has made of a document and of the labels. */
  async catchUp(doc) {
    await this.survey();
    await this.show({ ...(await this.fetch(doc.id)), guess: doc.guess });
  }

  /** After an edit: list it, learn from it, and count again. A failure here does not make it unsaved. */
  async note({ edit, documents }, answer) {
    if (answer && edit) this.answers.add({ edit, whom: counted(documents, "document"), ...answer });
    this.learner.behind = true;
    this.retrain();
    await this.survey().catch(() => this.view.draw());
  }

  retrain() {
    this.learner.retrain().catch(() => {}); // which shows its own failure
  }

  async survey() {
    const number = ++this.surveys;
    const overview = await fetchJson("teach/overview", this.asked);
    if (number < this.surveyed) return;
    Object.assign(this, { overview, surveyed: number });
    if (!this.signal.aborted) this.view.draw();
  }

  /** Leave the document on show. It is not offered again unless that is asked for. */
  next() {
    if (!this.doc) return Promise.resolve(false);
    return this.step(() => {
      if (!this.doc.labels) this.skipped.push(this.doc.id);
      return this.advance();
    });
  }

  again(skipped = this.skipped) {
    return this.step(() => ((this.skipped = skipped), this.advance()));
  }

  /** Go through the selected documents in the order of a search, whatever labels they have. */
  review() {
    return this.step(async () => {
      const { hits } = await fetchJson("search", { ...this.scope, k: MOST_REVIEWED }, this.signal);
      this.reviewed = hits.map(({ id }) => ({ id, anyway: true }));
      await this.advance();
    });
  }

  undo(answer = this.answers.last) {
    return this.step(async () => {
      if (!answer) throw new Error("There is nothing to undo.");
      const undone = await call("POST", "teach/undo", { edit: answer.edit }).catch((error) => {
        if (error.status === 404) this.answers.end(answer, "too old to undo");
        throw error;
      });
      this.answers.end(answer, undone.documents || !undone.left ? "undone" : "changed since");
      await this.note(undone);
      const { doc } = this;
      const id = answer.id ?? doc?.id;
      // The document that makes way comes back next.
      if (doc && doc.id !== id) this.reviewed.unshift({ id: doc.id, anyway: !!doc.labels, ...doc.guess });
      await (id == null ? this.advance() : this.show(await this.fetch(id)));
      if (undone.left) throw new Error(`${counted(undone.left, "document")} changed again since, and stayed so.`);
    });
  }

  editMany(path, values, what) {
    return this.step(async () => {
      const saved = await call("POST", path, values).catch(async (error) => {
        await this.survey().catch(() => {});
        throw error;
      });
      await this.note(saved, { what });
      const doc = this.doc && (await this.fetch(this.doc.id));
      await (doc && (this.doc.labels || !doc.labels) ? this.show(doc) : this.advance());
    });
  }

  nameClasses(classes) {
    return this.step(async () => {
      const saved = await call("PUT", "teach/classes", { field: this.field, classes });
      await this.note(saved, { what: "class names", whom: classes.map(([name]) => name).join(", ") || "none" });
      this.learner.next = [];
      await this.advance();
    });
  }

  fetch(id) {
    return fetchJson("teach/document", { ...this.asked, id }, this.signal);
  }

  /** Show the best document that still has no label. Only a round that offers none means that none is left. */
  async advance() {
    const left = this.doc?.id;
    this.view.leave();
    try {
      await this.view.quiet();
      for (let rounds = 0; rounds < 3; rounds++) {
        for (let offered; (offered = this.reviewed.shift() ?? this.learner.next.shift());) {
          const { id, anyway, ...guess } = offered;
          if (!anyway && ((id === left && !rounds) || this.skipped.includes(id))) continue;
          const doc = await this.fetch(id).catch((error) => (error.status === 400 ? null : Promise.reject(error)));
          if (doc && (anyway || !doc.labels)) return await this.show({ ...doc, guess });
        }
        this.doc = null;
        await this.learner.retrain(this.view.waiting());
        if (!this.learner.next.length) return await this.survey().then(() => this.view.finished());
      }
      throw new Error("The documents are changing too fast to choose one.");
    } catch (error) {
      this.doc = null;
      this.view.failed(error);
    }
  }

  async show(doc) {
    await this.view.quiet();
    if (this.signal.aborted) return;
    this.doc = doc;
    this.view.show();
  }
}
