"use strict";
// Part 6: a zero that overrules everything, and its cure.
{
  const mail = mailWith([0, 1, 2]);
  const WORD = 2;

  function formula() {
    const alpha = decimal(state.alpha);
    return [
      el("span", {}, `P(${wordName(WORD)} | ${labelName(0)}) =`),
      el("span", { class: "sum" },
        fraction({ top: `${countOf(WORD, 0)} + ${alpha}`, bottom: `${mailsOf(0).length} + 2 × ${alpha}` }),
        "=",
        el("b", { class: "for smoothed" }, fraction(likelihood(WORD, 0, { alpha: state.alpha })))),
    ];
  }

  figure("zero",
    alphaSlider(),
    live("p", { class: "sum formula" }, formula),
    live("div", {}, () => [newMail(mail), workings(stepsFor(mail, state.alpha))]),
    live("div", { "aria-live": "polite" }, () => verdict(stepsFor(mail, state.alpha).at(-1).products)));
}
