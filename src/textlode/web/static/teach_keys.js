// Teach's keyboard and mouse. It tells shortcuts from typing, and one answer from an accidental second.

import { isTyping } from "./dom.js";

const QUIET = 350; // ms. Keys closer together than this are one word, or one answer given twice.
const AFTERTHOUGHT = 2500; // ms. A letter so soon after s or u may be the rest of a slowly typed word.
const TAKEN = {
  s: "The s was taken for the shortcut that skips a document.",
  u: "The u was taken for the shortcut that undoes your last answer. Give that answer again.",
};

export class Keys {
  lastInput = -Infinity;
  lastShortcut = -Infinity;
  letters = ""; // shortcuts that wait to see whether a word follows: s, u or digits

  /** `actions` has s, u and enter, and `digits`, which gives what some digits do, if anything. Other keys go to `input`. */
  constructor(input, actions, hint, signal) {
    Object.assign(this, { input, actions, hint });
    addEventListener("keydown", (event) => this.onKey(event), { signal });
    addEventListener("pointerdown", () => (this.touch(), this.forget()), { signal });
    signal.addEventListener("abort", () => this.forget());
  }

  touch() {
    this.lastInput = performance.now();
  }

  /** The next document waits for this, so that no key that was meant for the last one reaches it. */
  async quiet() {
    for (let left; (left = this.lastInput + QUIET - performance.now()) > 0;) {
      await new Promise((resolve) => setTimeout(resolve, left));
    }
  }

  forget() {
    clearTimeout(this.timer);
    const { letters } = this;
    this.letters = "";
    return letters;
  }

  onKey(event) {
    const { key, target } = event;
    const isAltered = event.altKey || event.getModifierState("AltGraph"); // as for the letters of many keyboards
    if (document.querySelector("dialog[open]") || event.metaKey || (event.ctrlKey && !isAltered)) return;
    this.touch();
    // An input method's Enter and Escape are its own. Safari sends them after the composition, with the code 229.
    const isComposing = event.isComposing || event.keyCode === 229;
    if (key === "Enter" && event.repeat && !target.matches("textarea")) return event.preventDefault();
    if (key === "Escape" && target === this.input && !isComposing) return this.input.blur();
    if (isTyping(event) && !target.matches("[type=checkbox]")) return;
    if (event.repeat) return;
    if (isComposing || key === "Dead") return this.type();
    if (key === "Enter" && !target.matches("a, button, summary"))
      return this.act().then((isDone) => isDone && this.actions.enter());
    if ([...key].length > 1 || (!this.letters && " /".includes(key))) return;
    if (isAltered) return this.type();
    if (this.meaning(this.letters + key)) return this.waitAfter(key);
    if (performance.now() - this.lastShortcut > AFTERTHOUGHT) return this.type();
    this.forget();
    this.lastShortcut = performance.now();
    this.hint(`${TAKEN[this.lastLetter]} To type a label, click its box first.`);
  }

  /** The key that is being pressed lands in the box, after any that were waiting. */
  type() {
    this.input.value += this.forget();
    this.input.focus({ preventScroll: true });
  }

  waitAfter(key) {
    this.letters = this.forget() + key;
    this.timer = setTimeout(() => this.act(), QUIET);
  }

  /** The steps that some keys stand for, or nothing if they start a label, as 2024 does. */
  meaning(keys) {
    return /^(s+|u+)$/.test(keys) ? [...keys].map((key) => this.actions[key]) : this.actions.digits(keys);
  }

  /** Carry out the keys that wait, and say whether all went well. */
  async act() {
    const keys = this.forget();
    if (keys[0] in TAKEN) [this.lastShortcut, this.lastLetter] = [performance.now(), keys[0]];
    for (const step of (keys && this.meaning(keys)) || []) if ((await step()) === false) return false;
    return true;
  }
}
