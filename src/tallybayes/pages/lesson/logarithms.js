"use strict";
// Part 9: a product that underflows, and the sum that replaces it.
{
  const SHARE = 0.01;
  const mail = { words: 100 };
  const signed = (value) => `${value <= -0.005 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;

  function comparison() {
    let product = 1;
    for (let word = 0; word < mail.words; word++) product *= SHARE;
    const power = ["10", el("sup", {}, `−${-Math.round(Math.log10(product))}`)];
    return [
      el("p", { class: "tile" }, el("b", { class: product ? null : "for" }, product ? power : "0"),
        product ? say("the product", "直接相乘") : say("the product: too small to store", "直接相乘：小到存不下了")),
      el("p", { class: "tile" }, el("b", {}, signed(mail.words * Math.log(SHARE))), say("the sum of logarithms", "对数相加")),
    ];
  }

  function evidence() {
    // Without smoothing, a zero would weigh infinitely much.
    const alpha = state.alpha || 1;
    const steps = stepsFor(state.ticked, alpha);
    const weights = steps.map(({ factors }) => Math.log(valueOf(factors[0]) / valueOf(factors[1])));
    const total = weights.reduce((sum, weight) => sum + weight);
    const widest = Math.max(1, ...[...weights, total].map(Math.abs));
    const line = (name, weight) =>
      el("div", { class: "weight" },
        el("span", {}, name),
        el("span", { class: "against" }, bar(Math.max(0, -weight) / widest)),
        el("span", { class: "for" }, bar(Math.max(0, weight) / widest)),
        el("b", {}, signed(weight)));
    return [
      el("h3", {}, say(`The mail of part 7 as a sum, with α = ${alpha}`, `把第 7 节的邮件写成加法（α = ${alpha}）`)),
      el("div", { class: "weight note" }, el("span"), el("span", { class: "against" }, `← ${labelName(1)}`), el("span", { class: "for" }, `${labelName(0)} →`)),
      steps.map((step, index) => line(stepName(step), weights[index])),
      line(say("Total", "合计"), total),
    ];
  }

  figure("logarithms",
    slider(mail, "words", { name: () => say(`Words, each with a share of ${SHARE}`, `词数（每个词的比例都是 ${SHARE}）`), min: 10, max: 300, step: 10 }),
    live("div", { class: "pair", "aria-live": "polite" }, comparison),
    live("div", { class: "weights" }, evidence));
}
