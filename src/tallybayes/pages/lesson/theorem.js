"use strict";
// Part 2: Bayes' theorem, from counting the same mails in two orders.
{
  let word = 0;

  const envelope = (mail) =>
    svg("svg", { viewBox: "0 0 40 28", class: mail.has[word] ? "envelope full" : "envelope", "aria-hidden": true },
      svg("rect", { x: 1, y: 1, width: 38, height: 26, rx: 4 }), svg("path", { d: "M6 7l14 10L34 7" }));

  const pile = (label) =>
    el("div", { class: tone(label) },
      el("p", { class: "note" }, labelTag(label), say(`: ${countOf(word, label)} of ${mailsOf(label).length} have it`,
        `：${countOf(word, label)} 封含该词`)),
      el("div", { class: "pile" }, mailsOf(label).map(envelope)));

  const term = (name, value, symbol) =>
    el("div", { class: "term" }, el("b", {}, name), fraction(value), el("span", { class: "note" }, symbol));

  function derivation() {
    if (!isKnown(word)) return el("p", { class: "caption" }, say(`No mail has ${quoted(word)}, so there is nothing to count.`,
      `没有邮件含${quoted(word)}，无从数起。`));
    const [w, c] = [wordName(word), labelName(0)];
    const both = { top: countOf(word, 0), bottom: state.mails.length };
    const evidence = { top: both.top + countOf(word, 1), bottom: state.mails.length };
    const posterior = { top: both.top, bottom: evidence.top };
    const way = (name, first, second) =>
      el("div", { class: "way" }, el("span", {}, name), el("span", { class: "sum" }, fraction(first), "×", fraction(second), "=", fraction(both)));
    return [
      way(say(`Keep the ${c} mails, then those with “${w}”`, `先挑出${c}，再挑含“${w}”的`), prior(0), likelihood(word, 0)),
      way(say(`Keep the mails with “${w}”, then the ${c} ones`, `先挑含“${w}”的，再挑出${c}`), evidence, posterior),
      el("p", { class: "note" }, say("Either way, the same mails are left. Set the two lines equal, and divide:",
        "两种挑法剩下的是同一批邮件。让两式相等，再做一次除法：")),
      el("div", { class: "theorem" },
        term(say("Posterior", "后验"), posterior, `P(${c} | ${w})`), "=",
        term(say("Prior", "先验"), prior(0), `P(${c})`), "×",
        term(say("Likelihood", "似然"), likelihood(word, 0), `P(${w} | ${c})`), "÷",
        term(say("Evidence", "证据"), evidence, `P(${w})`)),
    ];
  }

  figure("theorem",
    wordChips({ type: "radio", name: "theorem", legend: phrase("Choose a word", "选一个词"), isOn: (one) => one === word, choose: (one) => (word = one) }),
    live("div", { class: "pair" }, () => LABELS.map(pile)),
    live("div", { "aria-live": "polite" }, derivation));
}
