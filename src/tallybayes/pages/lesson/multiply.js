"use strict";
// Part 4: the multiplication, one factor at a time.
{
  const mail = mailWith([0, 1]);
  const steps = () => stepsFor(mail, 0);
  let wanted = 1;
  // Editing the table can take steps away.
  const shown = () => Math.min(wanted, steps().length);
  const isDone = () => shown() === steps().length;

  function narration() {
    const { word, present, products } = steps()[shown() - 1];
    if (isDone()) return verdict(products);
    let sentence = say("Before reading a word, each class starts from its prior.", "还没读任何词时，两个类别都从先验出发。");
    if (word !== null) {
      sentence = present
        ? say(`The mail has ${quoted(word)}: multiply by the share of each class that has it.`, `邮件里有${quoted(word)}：乘以各类别中含这个词的比例。`)
        : say(`The mail lacks ${quoted(word)}: multiply by the share of each class that lacks it.`, `邮件里没有${quoted(word)}：乘以各类别中不含这个词的比例。`);
    }
    const shares = posteriors(products);
    return [shares && split(shares), el("p", { class: "caption" }, sentence)];
  }

  const back = el("button", { type: "button", onclick: changing(() => (wanted = Math.max(1, shown() - 1))) }, phrase("Back", "上一步"));
  const next = live("button", { type: "button", class: "primary", onclick: changing(() => (wanted = isDone() ? 1 : shown() + 1)) },
    () => (isDone() ? say("Start again", "从头再来") : say("Next step", "下一步")));

  figure("multiply",
    live("div", {}, () => [newMail(mail), workings(steps(), shown())]),
    el("div", { class: "row" }, next, watch(back, () => set(back, { "aria-disabled": shown() === 1 })),
      live("span", { class: "note" }, () => `${shown()} / ${steps().length}`)),
    live("div", { "aria-live": "polite" }, narration));
}
