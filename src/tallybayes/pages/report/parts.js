"use strict";

const { el, svg, fill, set, say, data } = kit;
const { classes, figures } = data;
/** The reader's choices, which outlast a change of language. */
const choices = {};

const count = (rows) => rows.toLocaleString("en", { maximumFractionDigits: 1 });
const percent = (share, digits = 1) => (share == null ? "–" : `${(100 * share).toFixed(digits)}%`);
/** A probability, never rounded to a certainty. */
const chance = (share) => (share > 0.9995 ? ">99.9%" : share < 0.0005 ? "<0.1%" : percent(share));
const between = (interval, shown) => say(`${shown(interval[0])} to ${shown(interval[1])}`, `${shown(interval[0])} 至 ${shown(interval[1])}`);
const rowsOf = (rows) => say(rows === 1 ? "1 row" : `${count(rows)} rows`, `${count(rows)} 行`);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const bar = (share, tone = "") => el("span", { class: `bar ${tone}`, style: { "--share": share } });
const note = (...children) => el("p", { class: "note" }, children);

function card(title, caption, ...children) {
  return el("div", { class: "card" }, el("h3", {}, title), caption && note(caption), children);
}

function button(label, onclick, attributes = {}) {
  return el("button", { type: "button", onclick, ...attributes }, label);
}

/** A labelled list whose choice, an index, is kept under `key`. `draw` is called now and on each change. */
function chooser(key, label, options, draw, usual = 0) {
  const list = el("select", { onchange: () => draw((choices[key] = list.selectedIndex)) }, options.map((text) => el("option", {}, text)));
  list.selectedIndex = choices[key] ?? usual;
  draw(list.selectedIndex);
  return options.length > 1 && el("label", { class: "chooser" }, el("span", {}, label), list);
}

/** The first few of `items`, drawn into `holder`, and a button for the others. */
function foldable(key, holder, items, few, draw) {
  const isLong = items.length > few + 2;
  const toggle = button("", () => ((choices[key] = !choices[key]), redraw()), { class: "more" });
  function redraw() {
    const isOpen = Boolean(choices[key]);
    fill(holder, (isOpen || !isLong ? items : items.slice(0, few)).map(draw));
    fill(set(toggle, { "aria-expanded": isOpen }), isOpen ? say("Show fewer", "收起") : say(`Show all ${count(items.length)}`, `显示全部 ${count(items.length)} 项`));
  }
  redraw();
  return Object.assign(isLong ? toggle : el("span", { hidden: "" }), { redraw });
}

function scroller(label, ...children) {
  return el("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": label }, children);
}

function saver(label, name, text) {
  const href = `data:text/plain;charset=utf-8,${encodeURIComponent(text.toWellFormed())}`;
  return el("a", { class: "save", href, download: name }, label);
}

/** Blue for the row's own labels, and orange for any other. */
function tags(labels, truth) {
  if (!labels.length) return el("span", { class: "tag" }, say("none", "无"));
  return labels.map((name) => el("bdi", { class: `tag ${truth.includes(name) ? "against" : "for"}` }, name));
}

/** A quoted row's number, its label and the model's answer. */
function verdictOf(number) {
  const { truth, given, probability } = data.examples[number];
  return el("p", { class: "verdict" },
    el("span", { class: "number" }, say(`Row ${count(number)}`, `第 ${count(number)} 行`)),
    el("span", {}, say("labelled ", "标注为 "), tags(truth, truth)),
    given && el("span", {}, say("predicted ", "预测为 "), tags(given, truth), probability != null && ` ${chance(probability)}`));
}

function cellsOf(number, isWanted = () => true) {
  const { cells } = data.examples[number];
  const shown = (cell) => cell || el("i", {}, say("blank", "空白"));
  if (data.columnCount === 1 && isWanted(data.columns[0])) return el("p", { class: "quote", dir: "auto" }, shown(cells[0]));
  return el("dl", { class: "cells" }, cells.map((cell, at) =>
    isWanted(data.columns[at]) && el("div", {}, el("dt", {}, data.columns[at].title), el("dd", {}, shown(cell)))),
    data.columnCount > cells.length && el("div", {}, "…"));
}

const example = (number) => el("li", {}, verdictOf(number), cellsOf(number));
const examples = (numbers) => el("ul", { class: "examples" }, numbers.map(example));
