// One function for each kind of widget, from its view to its nodes.

import { el, moment, svg } from "./dom.js";

const content = (cell) => (cell?.moment ? moment(cell.moment) : cell);
const tinted = (name, colour) => (colour ? `${name} tinted ${colour}` : name);
const note = (text) => el("p", { className: "note" }, text);
const density = (count) => (count > 24 ? "dense" : count > 10 ? "close" : "roomy");
const short = (number) => number.toLocaleString([], { maximumFractionDigits: 2 });

function rowNode(view, row) {
  const [rowTag, cellTag] = view.kind === "table" ? ["tr", "td"] : ["li", "div"];
  const cells = row.cells.map((cell, index) => {
    const isState = index === view.state;
    const dot = isState && el("i", { className: `dot ${row.colour ?? row.dot ?? ""}` });
    const className = isState ? "state" : cell.length > 24 ? "long" : "";
    return el(cellTag, { className }, dot, content(cell));
  });
  return el(rowTag, { className: tinted("row", row.colour), drawn: JSON.stringify(row) }, cells);
}

function table(view) {
  if (!view.rows.length) return [note("Nothing here yet")];
  const head = el("tr", {}, view.columns.map((name) => el("th", { scope: "col" }, name)));
  const rows = view.rows.map((row) => rowNode(view, row));
  const parts = [view.columns.length > 1 && el("thead", {}, head), el("tbody", {}, rows)];
  return [el("table", { className: density(rows.length) }, parts)];
}

function tiles(view) {
  if (!view.rows.length) return [note("Nothing here yet")];
  const each = view.rows.map((row) => rowNode(view, row));
  return [el("ul", { className: density(each.length) }, each)];
}

function number(view) {
  const unit = el("small", {}, view.unit);
  return [el("p", { className: `figure ${view.colour ?? ""}` }, content(view.text) || "–", unit)];
}

function chart(view) {
  if (!view.points.length) return [note("No numbers yet")];
  const values = view.points.map(([, value]) => value);
  return view.line ? line(view, values) : bars(view, values);
}

function bars(view, values) {
  const longest = Math.max(...values.map(Math.abs)) || 1;
  const rows = view.points.flatMap(([label, value, colour]) => {
    const bar = el("i", { className: `bar ${colour ?? "blue"}` });
    bar.style.width = `${(100 * Math.abs(value)) / longest}%`;
    const amount = el("b", {}, short(value), el("small", {}, view.unit));
    return [el("span", {}, content(label)), bar, amount];
  });
  return [el("div", { className: `bars ${density(values.length)}` }, rows)];
}

function line(view, values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const times = view.points.map(([label], index) => label?.moment ?? index);
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const points = values.map((value, index) => [
    (100 * (times[index] - first)) / (last - first || 1),
    high === low ? 50 : 95 - (90 * (value - low)) / (high - low),
  ]);
  const frame = { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img" };
  return [
    ...number({ text: short(values.at(-1)), unit: view.unit, colour: view.points.at(-1)[2] }),
    svg("svg", frame, svg("polyline", { points: points.join(" ") })),
    note(`From ${short(low)} to ${short(high)}`),
  ];
}

function image(view) {
  return [view.picture ? el("img", { src: view.picture, alt: view.title }) : note("No picture yet")];
}

function text(view) {
  return [el("p", { className: "prose" }, view.text)];
}

function control(view, send) {
  const onclick = () => send("press", view.key);
  const does = view.title && el("small", {}, view.does);
  return [el("button", { onclick }, view.title || view.does, does)];
}

function custom(view) {
  const frame = el("iframe", { sandbox: "allow-scripts", src: "frame.html", title: view.title });
  frame.onload = () => feed(frame);
  frame.view = view;
  return [frame];
}

function feed(frame) {
  const { html, rows, value } = frame.view;
  const { fontSize } = getComputedStyle(frame);
  frame.contentWindow.postMessage({ html, rows, value, fontSize }, "*");
}

const KINDS = { table, tiles, number, chart, image, text, control, custom };

function caption(view) {
  const counts = (view.counts ?? []).map(([state, count]) =>
    el("span", {}, el("b", {}, count), ` ${state}`),
  );
  const title = view.kind !== "control" && view.title && el("h2", {}, view.title);
  const age = view.at && el("small", {}, "updated ", moment(view.at));
  return el("div", { className: "caption" }, title, counts, age);
}

// What a card's body can keep while it is given new values.
function frameOf({ kind, fault, html, columns, state, rows, more }) {
  if (fault) return null;
  if (kind === "custom") return html;
  return columns ? JSON.stringify([kind, columns, state, rows.length, more]) : null;
}

function fill(card, view, send) {
  const [before, body] = [card.frame, card.lastChild];
  card.frame = frameOf(view);
  card.className = `widget ${view.kind}`;
  card.firstChild.replaceWith(caption(view));
  if (card.frame === null || card.frame !== before) {
    const parts = view.fault ? [note(view.fault)] : KINDS[view.kind](view, send);
    body.replaceChildren(...parts, ...(view.more ? [note(`and ${view.more} more`)] : []));
  } else if (view.kind === "custom") {
    feed(Object.assign(body.firstChild, { view }));
  } else {
    body.querySelectorAll(".row").forEach((node, index) => {
      const row = view.rows[index];
      if (node.drawn !== JSON.stringify(row)) node.replaceWith(rowNode(view, row));
    });
  }
}

// Only the widgets and rows that differ are drawn again.
export function drawWidgets(holder, views, send) {
  views.forEach((view, index) => {
    const card =
      holder.children[index] ??
      holder.appendChild(el("section", {}, el("div"), el("div", { className: "body" })));
    const drawn = JSON.stringify(view);
    if (card.drawn !== drawn) fill(card, view, send);
    card.drawn = drawn;
  });
  while (holder.children.length > views.length) holder.lastChild.remove();
}
