// Small charts. Each is drawn at its real size, so that its text can be read on any screen.

import { h, number, put, svg } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [48, 16, 10, 38];
const [LETTER, WIDEST] = [7, 72]; // of an axis's label, and of a column
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** A picture whose size is set by the style sheet. `draw(width, height)` gives its shapes whenever that changes. */
export function sized(label, draw, attributes = {}) {
  const picture = svg("svg", { class: "chart", role: "img", "aria-label": label, ...attributes });
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width > LEFT + RIGHT) put(picture, draw(contentRect.width, contentRect.height));
  });
  observer.observe(picture);
  return picture;
}

/** Round numbers from 0 up to the first that is at least `most`. */
function ticksTo(most, whole) {
  const rough = Math.max((most || 1) / 4.001, whole ? 1 : 0);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, unit > 1 || !whole ? 2.5 : 5, 5, 10].find((times) => times * unit >= rough);
  return Array.from({ length: Math.ceil((most || 1) / step - 0.01) + 1 }, (_, n) => n * step);
}

const total = (parts) => parts.reduce((sum, [size]) => sum + size, 0);

function scaleOf(stacks, unit) {
  const ticks = ticksTo(Math.max(...stacks.map(({ parts }) => total(parts))), unit === "count");
  const text = (tick) => (unit === "share" ? `${number(100 * tick, 1)}%` : compact.format(tick));
  return { ticks, top: ticks.at(-1), text };
}

const stackLink = ({ label, title, href, chosen }) => ({
  href,
  "aria-label": title,
  "aria-current": chosen && "true",
  "data-key": `value ${label}`,
});

/** A column for each of `stacks`, in order: {label, title, href, chosen, pale, parts: [[size, colour]]}.
 *
 * `unit` is "count", "share" or "rate".
 */
export function stackedColumns(title, stacks, unit) {
  const { ticks, top, text } = scaleOf(stacks, unit);
  function draw(width, height) {
    const [floor, step] = [height - 24, Math.min((width - LEFT) / stacks.length, WIDEST)];
    const up = (size) => floor - (size / top) * (floor - TOP);
    const room = LETTER * Math.max(...stacks.map(({ label }) => label.length)) + 12;
    const least = room / step;
    const every = [1, 2, 3, 4, 5, 10, 20, 25, 50].find((count) => count >= least) ?? Math.ceil(least);
    const column = (stack, place) => {
      const [x, gap] = [LEFT + place * step, step > 4 ? step / 12 : 0];
      let done = 0;
      const part = ([size, fill]) => {
        const box = { x: x + gap, width: step - 2 * gap, y: up((done += size)), height: floor - up(size) };
        return size > 0 && svg("rect", { ...box, style: { fill } });
      };
      const ground = svg("rect", { class: "ground", x, width: step, y: TOP, height: floor - TOP });
      const own = { class: stack.pale ? "stack pale" : "stack", ...stackLink(stack) };
      return svg(stack.href ? "a" : "g", own, svg("title", {}, stack.title), ground, stack.parts.map(part));
    };
    const name = ({ label }, place) => {
      const x = LEFT + (place + 0.5) * step;
      if (place % every || x + (room - 12) / 2 > width) return null;
      return [
        svg("path", { class: "tick", d: `M${x} ${floor}v4` }),
        svg("text", { class: "period", x, y: floor + 17, "text-anchor": "middle" }, label),
      ];
    };
    const level = (tick) => [
      svg("path", { class: tick ? "grid" : "tick", d: `M${LEFT} ${up(tick)}h${step * stacks.length}` }),
      svg("text", { class: "level", x: LEFT - 6, y: up(tick) + 4, "text-anchor": "end" }, text(tick)),
    ];
    return [ticks.map(level), stacks.map(column), stacks.map(name)];
  }
  return sized(title, draw, { role: "group" });
}

/** The same as a row for each stack, which leaves room for names. A stack's `count` is shown too. */
export function stackedRows(title, stacks, unit) {
  const { ticks, top, text } = scaleOf(stacks, unit);
  const part = ([size, background]) => h("span", { style: { width: `${(100 * size) / top}%`, background } });
  const row = (stack) =>
    h(
      "a.stack",
      { title: stack.title, ...stackLink(stack) },
      h("span.name", stack.label),
      h("span.parts", stack.parts.map(part)),
      h("span.count", number(stack.count)),
    );
  const levels = ticks.map((tick) => h("span", h("span.level", text(tick))));
  return h("div.rows", { role: "group", "aria-label": title }, stacks.map(row), h("div.scale.muted", levels));
}

/** Where in a text something stands: a stroke for each stretch, as dark as its count. */
export function strip(counts) {
  const most = Math.max(...counts, 1);
  const stroke = (count) => h("span", { style: { opacity: count && 0.2 + (0.8 * count) / most } });
  return h("div.strip", { role: "img", "aria-label": "Where it occurs" }, counts.map(stroke));
}

/** Counts and their fitted line, on logarithmic axes. */
export function logLogChart({ title, x, y, lines }) {
  const [[, counts], [formula, fitted]] = Object.entries(lines);
  const chart = sized(`${title}: ${y} against ${x}`, (...size) => logLog(x, y, counts, fitted, ...size));
  return [chart, h("p.muted", `Dashed: ${formula}`)];
}

function logLog(x, y, counts, fitted, width, height) {
  const scale = (axis, from, to) => {
    const logs = counts.map((point) => Math.log10(point[axis]));
    const [low, high] = [Math.floor(Math.min(...logs)), Math.max(...logs) + 0.1];
    const ticks = Array.from({ length: Math.floor(high - low) + 1 }, (_, n) => 10 ** (low + n));
    return [(value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from), ticks];
  };
  const [across, xTicks] = scale(0, LEFT, width - RIGHT);
  const [up, yTicks] = scale(1, height - BOTTOM, TOP);
  const points = (line) => line.map(([a, b]) => `${across(a)},${up(b)}`).join(" ");
  return [
    xTicks.map((tick) => [
      svg("path", { class: "grid", d: `M${across(tick)} ${TOP}V${height - BOTTOM}` }),
      svg("text", { x: across(tick), y: height - BOTTOM + 15, "text-anchor": "middle" }, compact.format(tick)),
    ]),
    yTicks.map((tick) => [
      svg("path", { class: "grid", d: `M${LEFT} ${up(tick)}H${width - RIGHT}` }),
      svg("text", { x: LEFT - 6, y: up(tick) + 4, "text-anchor": "end" }, compact.format(tick)),
    ]),
    svg("text", { x: (LEFT + width) / 2, y: height - 4, "text-anchor": "middle" }, x),
    svg("text", { transform: `translate(10 ${(height - BOTTOM) / 2}) rotate(-90)`, "text-anchor": "middle" }, y),
    svg(
      "svg",
      { height: height - BOTTOM },
      svg("polyline", { class: "fitted", points: points(fitted) }),
      svg("polyline", { class: "counted", points: points(counts) }),
    ),
  ];
}
