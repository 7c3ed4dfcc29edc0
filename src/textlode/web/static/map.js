// The map: a point a document. Click one to open it, or drag a box to list several.

import { get, go } from "./state.js";
import { color, h, put, spelled, svg } from "./dom.js";
import { documentList, legend } from "./themes.js";
import { card, menu } from "./widgets.js";

const [WIDTH, HEIGHT, MARGIN] = [1000, 700, 30];
const [COLORS, REACH, LETTER, LINE, FEW] = [12, 14, 8.5, 22, 20];

export function mapView({ result }) {
  const { documents, fields } = result;
  const { themes, groups } = colouring(result, Object.hasOwn(fields, get("color")) && fields[get("color")]);
  const chosen = themes[get("theme")] ? Number(get("theme")) : -1;
  const rows = [...documents.id.keys()];
  const xs = documents.x.map((x) => MARGIN + x * (WIDTH - 2 * MARGIN));
  const ys = documents.y.map((y) => MARGIN + y * (HEIGHT - 2 * MARGIN));
  const radius = Math.min(Math.max(150 / Math.sqrt(rows.length), 2.6), 7);
  const points = rows.map((row) =>
    svg("circle", { cx: xs[row], cy: ys[row], r: radius, style: { fill: color(groups[row]) } }),
  );
  const box = svg("rect", { class: "box" });
  const tip = h("div.tip", { hidden: true });
  const listing = h("div");

  function choose(title, members) {
    const set = new Set(members);
    for (const row of rows) points[row].classList.toggle("dim", set.size > 0 && !set.has(row));
    put(listing, members.length > 0 && card(title, documentList(documents, members)));
  }
  const at = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(plane.getScreenCTM().inverse());
  function nearest({ x, y }) {
    const distance = (row) => Math.hypot(xs[row] - x, ys[row] - y);
    const best = rows.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    return distance(best) < REACH ? best : null;
  }
  let start = null;
  const area = ({ x, y }) => ({
    x: Math.min(x, start.x),
    y: Math.min(y, start.y),
    width: Math.abs(x - start.x),
    height: Math.abs(y - start.y),
  });
  const events = {
    onpointerdown(event) {
      start = at(event);
      plane.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      if (start) for (const [name, value] of Object.entries(area(at(event)))) box.setAttribute(name, value);
      const row = start ? null : nearest(at(event));
      tip.hidden = row == null;
      if (row == null) return;
      tip.textContent = documents.title[row] || documents.id[row];
      tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
      tip.style.top = `${event.clientY + 14}px`;
    },
    onpointerleave: () => (tip.hidden = true),
    onpointercancel: () => (start = null),
    onpointerup(event) {
      if (!start) return;
      const { x, y, width, height } = area(at(event));
      const row = nearest(start);
      start = null;
      if (width + height > REACH) {
        choose(
          "In the box",
          rows.filter((n) => xs[n] >= x && xs[n] <= x + width && ys[n] >= y && ys[n] <= y + height),
        );
      } else if (row != null) go({ doc: documents.id[row] });
      else {
        box.removeAttribute("width");
        choose("", []);
      }
    },
  };
  const attributes = {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "aria-label": "Map of the documents",
    ...events,
  };
  const plane = svg("svg", attributes, points, labels(themes, groups, xs, ys), box);
  if (chosen >= 0)
    choose(
      themes[chosen].name,
      rows.filter((row) => groups[row] === chosen),
    );
  const colours = menu("Colour by", "color", [["", "cluster"], ...Object.keys(fields).map((name) => [name, name])]);
  const hint =
    "Documents with like words are near each other. Click a point to open it, or drag a box to list several.";
  return h(
    "div.map",
    h("div.card.plane", plane, tip, h("p.muted", hint)),
    h("div", h("nav.card", { "aria-label": "Themes" }, h("div.toolbar", colours), legend(themes, chosen)), listing),
  );
}

/** The clusters or, given a field's values, the commonest of those. A list counts as its first item. */
function colouring({ themes, documents }, values) {
  if (!values) return { themes, groups: documents.theme };
  const names = values.map((value) => spelled([value].flat()[0]));
  const sizes = new Map();
  for (const name of names) if (name) sizes.set(name, (sizes.get(name) ?? 0) + 1);
  const commonest = [...sizes].sort((a, b) => b[1] - a[1]).slice(0, COLORS);
  return {
    themes: commonest.map(([name, size]) => ({ name, size })),
    groups: names.map((name) => commonest.findIndex(([own]) => own === name)),
  };
}

/** Each name stands where its points are thickest, or above them if they are few, unless another is in the way. */
function labels(themes, groups, xs, ys) {
  const placed = [];
  return themes.map(({ name }, n) => {
    const rows = [...groups.keys()].filter((row) => groups[row] === n).slice(0, 200);
    if (!rows.length) return null;
    const crowds = rows.map((a) =>
      rows.reduce((sum, b) => sum + 1 / (40 + Math.hypot(xs[a] - xs[b], ys[a] - ys[b])), 0),
    );
    const centre = rows[crowds.indexOf(Math.max(...crowds))];
    const half = (name.length * LETTER) / 2;
    const x = Math.min(Math.max(xs[centre], half), WIDTH - half);
    const isFree = (y) => placed.every((own) => Math.abs(own.x - x) > own.half + half || Math.abs(own.y - y) >= LINE);
    const level = rows.length < FEW ? Math.min(...rows.map((row) => ys[row])) : ys[centre];
    const y = [-0.6, 1, -1.6, 2].map((lines) => level + lines * LINE).find(isFree);
    if (y === undefined) return null;
    placed.push({ x, y, half });
    return svg("text", { x, y, "text-anchor": "middle" }, name);
  });
}
