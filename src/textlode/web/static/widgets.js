// Pieces that several views use.

import { get, go, link } from "./state.js";
import { download, runJob } from "./api.js";
import { h, number, put } from "./dom.js";

let toastTimer;

export function toast(message) {
  const element = document.getElementById("toast");
  put(element, message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => put(element), 8000);
}

export const empty = (title, ...advice) => h("div.state", h("h2", title), h("p", advice));

export const failure = (error, retry) =>
  h("div.state.failed", { role: "alert" }, h("p", error.message), h("button", { onclick: retry }, "Try again"));

export const card = (title, ...body) => h("section.card", h("h2", title), body);

/** A link that opens a document at a match, which has a `field` and a `start`. */
export const matchLink = ({ id, field, start }, ...text) =>
  h("a", { href: link({ doc: id, at: field && `${field}:${start}` }), "data-key": `doc ${id} ${start}` }, text);

export const documentLink = (id, ...text) => h("a", { href: link({ doc: id }), "data-key": `doc ${id}` }, text);

/** Links that set one parameter. The first choice is the default. */
export function tabs(name, choices) {
  const current = get(name) || Object.keys(choices)[0];
  const tab = ([value, text]) =>
    h(
      "a",
      { href: link({ [name]: value }), "aria-current": value === current && "page", "data-key": value },
      text,
    );
  return h("nav.tabs", { "aria-label": "Views" }, Object.entries(choices).map(tab));
}

/** A menu that sets one parameter. A choice is a [value, text] pair, or a value that is its own text. */
export function menu(title, name, choices, current = get(name)) {
  const option = ([value, text = value]) => h("option", { value, selected: String(value) === current }, text);
  const options = choices.map((choice) => option([choice].flat()));
  const onchange = (event) => go({ [name]: event.target.value });
  return h("label.menu", title, h("select", { onchange, "data-key": name, "aria-label": title }, options));
}

/** A button that is disabled while its work runs, and reports a failure. */
export function action(text, work, attributes = {}) {
  async function onclick({ currentTarget: button }) {
    button.disabled = true;
    await work().catch((error) => toast(error.message));
    button.disabled = false;
  }
  return h("button", { onclick, ...attributes }, text);
}

export function downloads(method, path, values, title = "Download") {
  const button = (text, format) => action(text, () => download(method, path, { ...values, format }));
  return h(
    "span.downloads",
    { role: "group", "aria-label": title },
    title,
    button("CSV", "csv"),
    button("Excel", "xlsx"),
  );
}

export const jobDownloads = (job, table, title) => downloads("GET", `jobs/${job.id}/tables/${table}`, {}, title);

/** Run a job, with its progress and a Cancel button shown in `place`. */
export function watchJob(place, path, values, signal) {
  const [text, bar, button] = [h("span"), h("progress"), h("button", "Cancel")];
  const box = h("div.progress", { role: "status" }, text, bar, button);
  return runJob(path, values, signal, (job, cancel) => {
    const step = job.steps.findLast((own) => own.total && own.done) ?? job.steps.at(-1);
    text.textContent = `${step?.description ?? "Working"}…`;
    if (step?.total && step.done) bar.value = step.done / step.total;
    else bar.removeAttribute("value");
    button.onclick = () => {
      button.disabled = true;
      cancel();
    };
    if (!box.isConnected) put(place, box);
  });
}

export const notices = (texts) => texts.map((text) => h("p.notice", text));

/** Rows of [label, count, link, chosen], each over a bar as long as its count. */
export function bars(rows, digits = 0) {
  const most = Math.max(...rows.map((row) => row[1]));
  return rows.map(([label, count, href, chosen]) =>
    h(
      "a.bar",
      { href, title: label, "aria-current": chosen && "true", "data-key": label, style: { "--share": count / most } },
      h("span", label),
      h("span.count", number(count, digits)),
    ),
  );
}

/** The first few rows, and the rest behind "more". */
export const folded = (rows, shown, title) =>
  rows.length <= shown + 1
    ? rows
    : [rows.slice(0, shown), h("details.more", h("summary", title || `${rows.length - shown} more`), rows.slice(shown))];
