// Small charts in SVG.

import { color, h, number, percent, svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [480, 240, 48, 16, 10, 38];
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** Counts and their fitted line, on logarithmic axes. */
export function logLogChart({ title, x, y, lines }) {
  const [[, counts], [formula, fitted]] = Object.entries(lines);
  const scale = (axis, from, to) => {
    const logs = counts.map((point) => Math.log10(point[axis]));
    const [low, high] = [Math.floor(Math.min(...logs)), Math.max(...logs) + 0.1];
    const ticks = Array.from({ length: Math.floor(high - low) + 1 }, (_, n) => 10 ** (low + n));
    return [(value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from), ticks];
  };
  const [across, xTicks] = scale(0, LEFT, WIDTH - RIGHT);
  const [up, yTicks] = scale(1, HEIGHT - BOTTOM, TOP);
  const points = (line) => line.map(([a, b]) => `${across(a)},${up(b)}`).join(" ");
  const chart = svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title}: ${y} against ${x}` },
    xTicks.map((tick) => [
      svg("path", { class: "grid", d: `M${across(tick)} ${TOP}V${HEIGHT - BOTTOM}` }),
      svg("text", { x: across(tick), y: HEIGHT - BOTTOM + 15, "text-anchor": "middle" }, compact.format(tick)),
    ]),
    yTicks.map((tick) => [
      svg("path", { class: "grid", d: `M${LEFT} ${up(tick)}H${WIDTH - RIGHT}` }),
      svg("text", { x: LEFT - 6, y: up(tick) + 4, "text-anchor": "end" }, compact.format(tick)),
    ]),
    svg("text", { x: (LEFT + WIDTH) / 2, y: HEIGHT - 4, "text-anchor": "middle" }, x),
    svg("text", { transform: `translate(10 ${(HEIGHT - BOTTOM) / 2}) rotate(-90)`, "text-anchor": "middle" }, y),
    svg(
      "svg",
      { height: HEIGHT - BOTTOM },
      svg("polyline", { class: "fitted", points: points(fitted) }),
      svg("polyline", { class: "counted", points: points(counts) }),
    ),
  );
  return [chart, h("p.muted", `Dashed: ${formula}`)];
}

/** Columns of [period, count], each a link. */
export function columns(counts, href) {
  const most = Math.max(...counts.map(([, count]) => count));
  const column = ([period, count]) => {
    const title = `${period}: ${number(count)}`;
    return h(count ? "a" : "span", { href: count > 0 && href(period), title, style: { "--share": count / most } });
  };
  const ends = new Set([counts[0][0], counts.at(-1)[0]]);
  return [
    h("div.columns", counts.map(column)),
    h(
      "div.ends.muted",
      [...ends].map((end) => h("span", end)),
    ),
  ];
}

/** For each value of a field, its documents' themes as one stack. `chosen` stands out, at the bottom. */
export function stacks(values, themes, chosen, href) {
  const every = Math.ceil(values.length / 12);
  const order = [chosen, ...themes.keys()].filter((n, place) => !place || n !== chosen);
  const stack = ({ value, documents, shares }, place) => {
    const part = (n) =>
      h(n === chosen ? "a.chosen" : "a", {
        href: href(n),
        tabindex: -1,
        title: `${value} (${number(documents)}): ${themes[n].name}, ${percent(shares[n])}`,
        style: { height: `${100 * shares[n]}%`, background: color(n) },
      });
    return h("div", h("div.stack", order.map(part)), h("span", { title: value }, place % every ? "" : String(value)));
  };
  return h(every > 1 ? "div.stacks.dense" : "div.stacks", values.map(stack));
}
