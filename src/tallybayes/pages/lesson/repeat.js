"use strict";
// Part 5: one clue counted many times.
{
  const MOST = 6;
  const WORD = 0;
  const chosen = { copies: 3 };

  const sharesAfter = (copies) =>
    posteriors(LABELS.map((label) => valueOf(prior(label)) * valueOf(likelihood(WORD, label)) ** copies));

  function column(copies) {
    const [share] = sharesAfter(copies);
    return el("div", { class: copies === chosen.copies ? "column chosen" : "column" },
      el("span", { class: "for", style: { "--share": share } }, el("b", {}, percent(share))), `× ${copies}`);
  }

  function moral() {
    if (!isKnown(WORD)) return say(`No mail has ${quoted(WORD)}. Tick it somewhere in the table.`, `没有邮件含${quoted(WORD)}，请先在表格里勾选它。`);
    const [once, now] = [1, chosen.copies].map((copies) => percent(sharesAfter(copies)[0]));
    const times = ["once", "twice"][chosen.copies - 1] ?? `${chosen.copies} times`;
    return say([`One clue is worth ${once} `, labelTag(0), `. Counting it ${times} gives ${now}, with nothing new learnt.`],
      ["只凭这一条线索，是", labelTag(0), `的概率为 ${once}。数上 ${chosen.copies} 遍，模型声称 ${now}，却没有得到任何新信息。`]);
  }

  figure("naive",
    slider(chosen, "copies", { name: () => say("Times the word is counted", "这个词被数了几遍"), min: 1, max: MOST }),
    live("p", { class: "new-mail row" }, () => Array.from({ length: chosen.copies }, () => el("b", {}, wordName(WORD)))),
    live("div", { class: "columns" }, () => isKnown(WORD) && Array.from({ length: MOST }, (_, index) => column(index + 1))),
    caption(moral));
}
