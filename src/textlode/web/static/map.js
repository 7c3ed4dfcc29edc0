// The map: a point a document. Click one to open it, or drag a box to choose several.

import { fetchJson } from "./api.js";
import { sized } from "./charts.js";
import { color, counted, h, heading, number, svg } from "./dom.js";
import { isWhole, resultPath } from "./parts.js";
import { get, go, link } from "./state.js";
import { chosenTheme, keys, legend, themeActions, themeCard, themeColor, themeTab } from "./themes.js";
import { card, menu } from "./widgets.js";

const [MARGIN, REACH, LINE, LONGEST] = [14, 10, 18, 190]; // pixels
const FONT = "600 13px Inter, system-ui, sans-serif";
const NONE = { theme: null, value: null, box: null };

export const mapTab = { ...themeTab("map"), title: "Map", view: mapView };

async function mapView(job, signal) {
  const { points, themes, fields, selected } = job.result;
  const field = get("color");
  const colouring = field && (await fetchJson(resultPath(job, "colouring"), { field }, signal));
  const rows = [...points.id.keys()];
  const groups = colouring
    ? colouring.values.map(({ value, points: own }, n) => ({ name: value, rows: own, own: color(n) }))
    : themes.map(({ name }, n) => ({ name, rows: rows.filter((row) => points.theme[row] === n), own: themeColor(themes, n) }));

  const box = get("box") ? get("box").split(",").map(Number) : null;
  const theme = colouring ? -1 : chosenTheme(job);
  const group = groups.find(({ name }) => name === get(colouring ? "value" : "theme"));
  const inBox = (row) => [points.x[row], points.y[row]].every((at, axis) => at >= box[axis] && at <= box[axis + 2]);
  const lit = new Set((group?.rows ?? rows).filter((row) => !box || inBox(row)));
  const part = { box, ...(colouring && group && { field, value: group.name }) };
  const chosen = (box || group) && (await themeCard(job, theme, part, signal, NONE));

  const hint = card(
    "Choose some documents",
    h("p.muted", "Like documents are near each other. Click a point to read it, drag a box, or click a colour's name."),
  );
  const sampled =
    rows.length < selected &&
    `The map draws ${number(rows.length)} of ${counted(selected, "document")}. ` +
      "Each of the others lies at the point most like it, so a box holds those too.";
  const colours = menu("Colour by", "color", [["", "cluster"], ...fields]);
  return h(
    "div.map",
    h("div.card.plane", plane(points, groups, group, lit, box), sampled && h("p.muted", sampled)),
    h("div.side", chosen || hint),
    h(
      "div.card.key",
      h("div.toolbar", colours, colouring && h("span.muted", colouringNote(colouring))),
      h("nav", { "aria-label": "Themes" }, colouring ? valueKeys(job, colouring) : legend(job)),
      themeActions(job, "cluster"),
    ),
  );
}

function colouringNote({ values, distinct }) {
  const drawn = values.flatMap((own) => own.points);
  return [
    !distinct && "These documents have no value.",
    values.length < distinct && `${values.length} commonest of ${number(distinct)} values. `,
    new Set(drawn).size < drawn.length && "A document with several values has all their colours.",
  ];
}

function valueKeys(job, { values }) {
  const entry = ({ value, documents }, n) => ({
    name: value,
    size: documents,
    count: isWhole(job) && number(documents),
    href: link({ value: value === get("value") ? null : value }),
    own: color(n),
  });
  return keys(values.map(entry), get("value"));
}

function plane(points, groups, chosen, lit, box) {
  const rows = [...points.id.keys()];
  const colours = rows.map(() => []);
  for (const group of groups) for (const row of group.rows) colours[row].push(group.own);
  const [frame, tip] = [svg("rect", { class: "box" }), h("div.tip", { hidden: true })];
  let spans, xs, ys, start;
  const place = (at, axis) => MARGIN + at * spans[axis];

  function draw(width, height) {
    spans = [width - 2 * MARGIN, height - 2 * MARGIN];
    [xs, ys] = [points.x, points.y].map((own, axis) => own.map((at) => place(at, axis)));
    const radius = Math.min(Math.max(Math.sqrt((width * height) / rows.length) / 5.5, 1.6), 6.5);
    const dot = (row) => {
      const own = chosen && lit.has(row) ? [chosen.own] : colours[row];
      return point(xs[row], ys[row], radius, own, lit.has(row));
    };
    const order = rows.toSorted((a, b) => lit.has(a) - lit.has(b) || colours[a].length - colours[b].length);
    outline(box?.map((at, n) => place(at, n % 2)));
    return [order.map(dot), labels(chosen ? [chosen] : groups, xs, ys, width, height), frame];
  }
  function outline([left, top, right, bottom] = [0, 0, 0, 0]) {
    const sides = { x: left, y: top, width: right - left, height: bottom - top };
    for (const [name, value] of Object.entries(sides)) frame.setAttribute(name, value);
  }
  function at({ clientX, clientY }) {
    const { left, top } = picture.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }
  const dragged = (end) => [Math.min, Math.max].flatMap((side) => end.map((own, axis) => side(own, start[axis])));
  function nearest([x, y]) {
    const distance = (row) => Math.hypot(xs[row] - x, ys[row] - y);
    const best = rows.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    return distance(best) < REACH ? best : null;
  }
  const picture = sized("Map of the documents", draw, {
    onpointerdown(event) {
      if (event.button) return;
      start = at(event);
      picture.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      if (start) outline(dragged(at(event)));
      const row = start || !xs ? null : nearest(at(event));
      tip.hidden = row == null;
      if (row == null) return;
      tip.textContent = heading(points.title[row], points.id[row]);
      tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
      tip.style.top = `${event.clientY + 14}px`;
    },
    onpointerleave: () => (tip.hidden = true),
    onpointercancel() {
      start = null;
      outline(box?.map((own, n) => place(own, n % 2)));
    },
    onpointerup(event) {
      if (!start) return;
      const [sides, row] = [dragged(at(event)), nearest(start)];
      start = null;
      if (sides[2] - sides[0] + sides[3] - sides[1] > REACH)
        go({ ...NONE, box: sides.map((own, n) => ((own - MARGIN) / spans[n % 2]).toFixed(4)).join() });
      else go(row == null ? NONE : { doc: points.id[row] });
    },
  });
  return [picture, tip];
}

/** A disc, with a slice for each of its colours. */
function point(x, y, r, [first = color(-1), ...others], isLit) {
  const disc = svg("circle", { cx: x, cy: y, r, class: isLit ? null : "dim", style: { fill: first } });
  const edge = (n) => {
    const angle = (2 * Math.PI * n) / (others.length + 1);
    return `${x + r * Math.sin(angle)} ${y - r * Math.cos(angle)}`;
  };
  const slice = (fill, n) => svg("path", { d: `M${x} ${y}L${edge(n)}A${r} ${r} 0 0 1 ${edge(n + 1)}Z`, style: { fill } });
  return [disc, isLit && others.map(slice)];
}

/** Each name stands near where its points are thickest, within the map and clear of the others, or else not at all. */
function labels(groups, xs, ys, width, height) {
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: FONT });
  const within = (at, low, high) => Math.min(Math.max(at, low), high);
  const placed = [];
  return groups.map(({ name, rows: all }) => {
    if (!all.length) return null;
    const rows = all.filter((_, n) => n % Math.ceil(all.length / 200) === 0);
    const crowds = rows.map((a) => rows.reduce((sum, b) => sum + 1 / (25 + Math.hypot(xs[a] - xs[b], ys[a] - ys[b])), 0));
    const centre = rows[crowds.indexOf(Math.max(...crowds))];
    const fits = (text) => ruler.measureText(text).width <= Math.min(LONGEST, width / 2.5);
    let text = fits(name) ? name : name.split(", ")[0];
    const letters = Array.from(text);
    while (!fits(text)) {
      letters.splice(Math.min(letters.length - 1, LONGEST));
      text = `${letters.join("").trimEnd()}…`;
    }
    const half = ruler.measureText(text).width / 2 + 4;
    const x = within(xs[centre], half, width - half);
    const isFree = (y) => placed.every((own) => Math.abs(own.x - x) > own.half + half || Math.abs(own.y - y) >= LINE);
    const y = [-0.6, 1.2, -1.6, 2.2].map((lines) => within(ys[centre] + lines * LINE, LINE - 3, height - 6)).find(isFree);
    if (y === undefined) return null;
    placed.push({ x, y, half });
    return svg("text", { x, y, "text-anchor": "middle", style: { font: FONT } }, text);
  });
}
