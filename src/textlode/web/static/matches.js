// The matches in an open document: which is the present one, and the way to the others.

import { h, marked, number, put, spelled } from "./dom.js";
import { get, go } from "./state.js";

/** The place in the document that the address names. A field's name may hold a colon. */
export function place() {
  const [, field, start] = get("at").match(/^(.+):(\d+)$/s) ?? [];
  return field ? { field, start: Number(start) } : {};
}

const at = ({ field, start }) => ({ at: `${field}:${start}` });

export class Matches {
  marks = new Map(); // by field and start: the elements of the matches that are drawn
  position = h("span", { role: "status" });

  /** Those of some `fields`, in that order. `onMove(page)` hears of each move. */
  constructor(doc, fields, onMove) {
    Object.assign(this, { doc, fields, onMove });
    this.all = fields.flatMap((field) =>
      (doc.highlights[field] ?? []).map(([start], n) => ({ field, start, page: field === "text" && doc.pages[n] })),
    );
  }

  /** A field's text with its matches marked or, of a very long one, a part with the ways to the parts beside it. */
  text(field) {
    const [first, stop, length] = this.doc.parts[field] ?? [0, Infinity, 0];
    const ranges = (this.doc.highlights[field] ?? []).map(([start, end]) => [start - first, end - first]);
    const here = place().field === field && place().start - first;
    if (length && here > 0 && !ranges.some(([start]) => start === here)) ranges.push([here, here]);
    const wrap = (piece, [start]) => {
      const mark = h(piece ? "mark" : "span", piece);
      this.marks.set(`${field}:${start + first}`, mark);
      return mark;
    };
    const more = (start, text) =>
      h("p.notice", h("button.link", { onclick: () => go(at({ field, start }), { replace: true }) }, text));
    return [
      first > 0 && more(first, `Show the text before this (${number(first)} characters)`),
      marked(spelled(this.doc.fields[field]), ranges.sort((a, b) => a[0] - b[0]), wrap),
      stop < length && more(stop, `Show the text after this (${number(length - stop)} characters)`),
    ];
  }

  controls() {
    const step = (by, name, text) =>
      h("button", { onclick: () => this.step(by), "aria-label": name, title: name, "data-key": name }, text);
    const steps = [step(-1, "Previous match (p)", "↑"), step(1, "Next match (n)", "↓")];
    return this.all.length > 0 && h("span.matches", this.position, steps);
  }

  /** Show the place that the address names, or else the first match. */
  start() {
    const isNamed = this.fields.includes(place().field);
    const { field, start } = isNamed ? place() : (this.all[0] ?? {});
    const next = this.all.findIndex((own) => own.field === field && own.start >= start);
    this.current = this.all[next]?.start === start ? next : (next < 0 ? 0 : next) - 0.5; // or between two
    if (!isNamed && field in this.doc.parts && !this.marks.has(`${field}:${start}`)) return this.step(0);
    this.show(`${field}:${start}`);
  }

  step(by) {
    if (!this.all.length) return;
    this.current = (Math[by > 0 ? "floor" : "ceil"](this.current) + by + this.all.length) % this.all.length;
    const match = this.all[this.current];
    const changes = at(match);
    const isDrawn = this.marks.has(changes.at) || !(match.field in this.doc.parts);
    go(changes, { replace: true, redraw: !isDrawn });
    if (isDrawn) this.show(changes.at);
  }

  show(key) {
    const match = this.all[this.current];
    const total = number(this.all.length);
    put(this.position, match ? `Match ${number(this.current + 1)} of ${total}` : `Matches: ${total}`);
    this.shown?.removeAttribute("aria-current");
    this.shown = this.marks.get(key);
    this.shown?.setAttribute("aria-current", "true");
    this.shown?.closest("details")?.setAttribute("open", "");
    this.shown?.scrollIntoView({ block: "nearest" });
    this.onMove(match ? match.page : this.doc.page);
  }
}
