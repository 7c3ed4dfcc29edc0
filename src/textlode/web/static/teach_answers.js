// Teach's last answers, each of which can be undone. They are this tab's own, and outlive a reload.

import { h, put, once } from "./dom.js";
import { recall, remember } from "./state.js";
import { card, documentLink } from "./widgets.js";

const KEPT = 30;

export class Answers {
  list = h("ol.answers", { "aria-label": "Last answers" });
  element = card("Last answers", this.list);

  constructor(name, undo) {
    Object.assign(this, { name, undo });
    this.answers = recall(name, []);
    this.draw();
  }

  get last() {
    return this.answers.find((answer) => !answer.ended);
  }

  /** An answer has the server's key of its `edit`, `what` was done and to `whom`, and a single document's `id`. */
  add(answer) {
    this.answers = [answer, ...this.answers].slice(0, KEPT);
    this.draw();
  }

  /** It stays in its place, so that no other moves under the pointer. */
  end(answer, ended) {
    answer.ended = ended;
    this.draw();
  }

  draw() {
    remember(this.name, this.answers);
    const row = (answer) =>
      h(
        answer.ended ? "li.ended" : "li",
        h("span.tag", { title: answer.what }, answer.what),
        h("span.whom", answer.id == null ? answer.whom : documentLink(answer.id, answer.whom)),
        answer.ended
          ? h("span.muted", answer.ended)
          : h("button", { onclick: once(() => this.undo(answer)), title: `Undo ${answer.what}` }, "Take back"),
      );
    put(this.list, this.answers.length ? this.answers.map(row) : h("li.muted", "What you save is listed here."));
  }
}
