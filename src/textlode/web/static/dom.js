// Builds elements. Strings only ever become text nodes, so a document cannot add markup to the page.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const [key, own] of Object.entries(value)) element.style.setProperty(key, own);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** Replace an element's children. Lists are flattened; false, null and "" are left out. */
export function put(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) fragment.append(child);
  element.replaceChildren(fragment);
  if (focused) element.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  return element;
}

/** h("a.hit.big", {href}, "text"). An element with a `data-key` keeps the focus when it is drawn again. */
export function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, children[0]?.constructor === Object ? children.shift() : {}, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Text with its [start, stop, ...] ranges wrapped. They count code points; one inside another is passed over. */
export function marked(text, ranges, wrap = (piece) => h("mark", piece)) {
  const letters = Array.from(text.replaceAll("\f", "\n")); // a form feed parts pages
  const pieces = [];
  let done = 0;
  for (const range of ranges) {
    const [start, stop] = range;
    if (start < done || start >= letters.length) continue;
    pieces.push(letters.slice(done, start).join(""), wrap(letters.slice(start, stop).join(""), range));
    done = stop;
  }
  return [...pieces, letters.slice(done).join("")];
}

export const number = (value, digits = 0) => value.toLocaleString("en", { maximumFractionDigits: digits });
export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
export const isTyping = (event) => event.target.matches("input, textarea, select");

/** A click handler that passes over the second click of a double click, which may land on something new. */
export const once = (work) => (event) => (event.detail > 1 ? event.preventDefault() : work?.(event));

/** The colour of group `n`, or grey for -1. After the twelve of the style sheet come ever new hues, dark and pale. */
export function color(n) {
  if (n < 12) return n < 0 ? "var(--faint)" : `var(--color-${n})`;
  return `oklch(${[0.48, 0.84, 0.56, 0.76][n % 4]} ${n % 2 ? 0.11 : 0.14} ${Math.round(n * 137.5) % 360})`;
}

/** Any field's value as text. */
export function spelled(value) {
  if (Array.isArray(value)) return value.map(spelled).join(", ");
  return value && typeof value === "object" ? JSON.stringify(value) : String(value ?? "");
}

/** A document's title or else its id, of which a file's needs only the name, and a row's not its hash. */
export const heading = (title, id) =>
  spelled(title).trim() || id.replace(/^(\/|\w:\\).*[/\\](?=.)/, "").replace(/^(.+)#[0-9a-f]{16}$/, "From $1");
