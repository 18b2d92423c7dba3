"use strict";
// Part 7: any mail, with the whole calculation.
{
  const steps = () => stepsFor(state.ticked, state.alpha);
  const leftOut = (word) =>
    el("p", { class: "note" }, say(`No mail in the table has ${quoted(word)}, so the model doesn't know it and leaves it out.`,
      `表格里没有邮件含${quoted(word)}，模型不认识它，所以不计入。`));

  figure("playground",
    wordChips({
      type: "checkbox",
      legend: phrase("The new mail has", "新邮件里有"),
      isOn: (word) => state.ticked[word],
      choose: (word, on) => (state.ticked[word] = on),
    }),
    alphaSlider(),
    live("div", {}, () => [workings(steps()), WORDS.filter((word) => !isKnown(word)).map(leftOut)]),
    live("div", { "aria-live": "polite" }, () => verdict(steps().at(-1).products)));
}
