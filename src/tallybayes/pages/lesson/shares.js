"use strict";
// Part 3: each word's share of each class.
{
  let present = true;

  function leaning(shares) {
    const [more, less] = [Math.max(...shares), Math.min(...shares)];
    if (more === less) return say("no clue either way", "两边一样，不算线索");
    const label = labelName(shares.indexOf(more));
    if (less === 0) return say(`only in ${label}`, `只见于${label}`);
    return say(`${decimal(more / less)} times as common in ${label}`, `在${label}中是另一类的 ${decimal(more / less)} 倍`);
  }

  function wordBars(word) {
    const parts = LABELS.map((label) => likelihood(word, label, { present }));
    const line = (part, label) =>
      el("div", { class: `share ${tone(label)}` }, el("span", {}, labelName(label)), bar(valueOf(part)), el("b", {}, `${part.top}/${part.bottom}`));
    return el("div", {},
      el("p", { class: "spread" }, el("b", {}, stepName({ word, present })), el("span", { class: "note" }, leaning(parts.map(valueOf)))),
      parts.map(line));
  }

  figure("shares",
    live("div", { class: "stack" }, () => WORDS.map(wordBars)),
    el("label", { class: "chip" },
      el("input", { type: "checkbox", autocomplete: "off", onchange: changing((event) => (present = !event.target.checked)) }),
      phrase("Count the mails without the word", "改数不含这个词的邮件")));
}
