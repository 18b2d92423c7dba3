"use strict";
// The small pieces that several figures are drawn from.

const tone = (label) => ["for", "against"][label];
const figure = (part, ...children) => fill(document.querySelector(`#${part} figure`), children);
const phrase = (english, chinese) => live("span", {}, () => say(english, chinese));
const labelTag = (label) => el("b", { class: tone(label) }, labelName(label));
const bar = (share) => el("span", { class: "bar", style: { "--share": share } });
const caption = (draw) => live("p", { class: "caption", "aria-live": "polite" }, draw);

const decimal = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 }).format;
const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;

/** A percentage that reads 0% or 100% only when it is exactly that. */
function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.999) return ">99.9%";
  return `${tenths(share * 100)}%`;
}

function fraction({ top, bottom }) {
  const part = (value) => el("span", {}, typeof value === "number" ? decimal(value) : value);
  return el("span", { class: "fraction" }, part(top), el("span", { class: "spoken" }, "/"), part(bottom));
}

/** A slider for `owner[key]`. `name` and `shown` are functions, since their text changes. */
function slider(owner, key, { name, shown = decimal, ...range }) {
  const input = el("input", { type: "range", ...range, oninput: changing(() => (owner[key] = input.valueAsNumber)) });
  watch(input, () => {
    input.value = owner[key];
    set(input, { "aria-label": name(), "aria-valuetext": shown(owner[key]) });
  });
  return el("label", { class: "slider" }, live("span", {}, name), live("b", {}, () => shown(owner[key])), input);
}

const alphaSlider = () => slider(state, "alpha", { name: () => say("Smoothing α", "平滑 α"), min: 0, max: 3, step: 0.1 });

/** A radio button or checkbox for each word. */
function wordChips({ type, name, legend, isOn, choose }) {
  const chip = (word) => {
    const input = el("input", { type, name, onchange: changing(() => choose(word, input.checked)) });
    watch(input, () => (input.checked = isOn(word)));
    return el("label", { class: "chip" }, input, live("span", {}, () => wordName(word)));
  };
  return el("fieldset", { class: "row" }, el("legend", { class: "note" }, legend), WORDS.map(chip));
}

/** The mail being judged: its words, with the absent ones struck out. */
function newMail(has) {
  const words = WORDS.map((word) => el(has[word] ? "b" : "s", {}, wordName(word)));
  return el("p", { class: "new-mail row" }, el("span", { class: "note" }, say("New mail", "新邮件")), words);
}

function stepName({ word, present }) {
  if (word === null) return say("Prior", "先验");
  return present ? say(`has ${quoted(word)}`, `有${quoted(word)}`) : say(`no ${quoted(word)}`, `没有${quoted(word)}`);
}

/** Both labels' factors and running products. Steps after the first `shown` wait their turn. */
function workings(steps, shown = steps.length) {
  const row = (step, index) => {
    const cell = (label) =>
      el("td", { class: `${tone(label)} ${step.factors[label].top === 0 && index < shown ? "zero" : ""}` },
        el("span", { class: "factor" },
          el("span", {}, index > 0 && "×"),
          fraction(step.factors[label]),
          el("span", { class: "running" }, `= ${decimal(step.products[label])}`)));
    return el("tr", { class: index < shown ? null : "waiting" }, el("th", { scope: "row" }, stepName(step)), LABELS.map(cell));
  };
  const total = (value, label) => el("td", { class: tone(label) }, el("data", { class: "product", value }, decimal(value)));
  return el("table", { class: "workings" },
    el("thead", {}, el("tr", {}, el("td"), LABELS.map((label) => el("th", { scope: "col" }, labelTag(label))))),
    el("tbody", {}, steps.map(row)),
    el("tfoot", {}, el("tr", {}, el("th", { scope: "row" }, say("Product", "乘积")), steps[shown - 1].products.map(total))));
}

/** One bar split between two named shares. */
function split(shares, names = LABELS.map(labelName)) {
  const end = (value, side) =>
    el("span", { class: tone(side) }, el("data", { class: "posterior", value }, percent(value)), " ", names[side]);
  return el("div", { class: "split" }, el("div", {}, shares.map(end)), el("div", { class: "for" }, bar(shares[0])));
}

/** What two products come to, in a bar and a sentence. */
function verdict(products) {
  const shares = posteriors(products);
  if (!shares) {
    return el("p", { class: "caption no-answer" }, say(
      "Both products are zero, so there is no answer: 0 ÷ 0 is not a probability. Smoothing (part 6) cures this.",
      "两个乘积都是零，所以没有答案：0 ÷ 0 不是概率。平滑（第 6 节）可以解决这个问题。"));
  }
  const best = winner(shares);
  if (best === null) return [split(shares), el("p", { class: "caption" }, say("The products are equal: a tie.", "两个乘积相等，不分胜负。"))];
  const sum = `${decimal(products[best])} ÷ (${products.map(decimal).join(" + ")}) → ${percent(shares[best])}`;
  return [split(shares), el("p", { class: "caption" }, say("Verdict: ", "结论："), labelTag(best), say(". ", "。"), sum)];
}
