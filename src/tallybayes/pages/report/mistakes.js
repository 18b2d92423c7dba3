"use strict";

function mistake({ row, label, against, probability, baseline, total, bars, texts }) {
  const passages = texts.map(({ column, text, pieces }) => [
    data.columnCount > 1 && el("h4", {}, column),
    set(evidence.highlight(text, pieces), { tabindex: text.length > 400 && 0 }),
  ]);
  return el("li", { class: "mistake" },
    el("div", {}, verdictOf(row), passages, data.columnCount > texts.length && cellsOf(row, ({ kind }) => kind !== "text")),
    el("div", {},
      legend(["against", against ?? say("without it", "没有它")], ["for", against == null ? `${label} ${chance(probability)}` : label]),
      evidence.bars(bars, baseline, { total, count: 6 })));
}

/** A spreadsheet would run a cell that starts like a formula. */
const csvCell = (value) => `"${String(value).replace(/^(?=\s*[=+\-@＝＋－＠])/, "'").replaceAll('"', '""')}"`;

function suspectsCard() {
  const { count: all, rows } = data.suspects;
  const title = say("Rows that may be mislabelled", "可能标错的行");
  if (!all) return card(title, say("No row looks more like another class than that class's own rows do.", "没有发现明显更像其他类别的行。"));
  const lines = rows.map((row) => [row, data.examples[row].truth.join("; "), data.examples[row].given.join("; "), data.examples[row].cells.join(" | ")]);
  const csv = [["row", "label", "predicted", "excerpt"], ...lines].map((line) => `${line.map(csvCell).join(",")}\r\n`).join("");
  const list = el("ul", { class: "examples two" });
  return card(title,
    say(`${rowsOf(all)} (${chance(all / figures.rows)}) ${all === 1 ? "looks" : "look"} more like another class than that class's own rows do on average. The likeliest come first: read them before you change a label.`,
      `有 ${count(all)} 行（${chance(all / figures.rows)}）比另一类别的一般成员还像那个类别。嫌疑大的排在前面，修改标签之前请先读一读。`)
      + (all > rows.length ? say(` The first ${rows.length} are here.`, `这里列出前 ${rows.length} 行。`) : ""),
    list, el("div", { class: "row" }, foldable("suspects", list, rows, 6, example), saver(say("Save as CSV", "保存为 CSV"), "suspect-rows.csv", `\ufeff${csv}`)));
}

function mistakesPart() {
  const title = say("The most confident mistakes", "最有把握却判错的行");
  const list = el("ul", { class: "mistakes" });
  const caption = figures.multilabel
    ? say("Orange evidence speaks for the label in question, and blue against it.", "橙色的证据支持所讨论的标签，蓝色的反对。")
    : say("Orange evidence speaks for the prediction, and blue for the row's own label.", "橙色的证据支持模型的预测，蓝色的支持原有的标注。");
  return [
    data.mistakes.length
      ? card(title, caption, list, foldable("mistakes", list, data.mistakes, 4, mistake))
      : card(title, say("There are none to show.", "没有可展示的错误。")),
    suspectsCard(),
  ];
}
