"use strict";

function classSizesCard() {
  const bySize = classes.toSorted((one, other) => other.size - one.size);
  const hasTerms = classes.some(({ terms }) => terms?.length);
  const list = el("ul", { class: `sizes ${hasTerms ? "with-terms" : ""}` });
  const more = foldable("sizes", list, bySize, 10, ({ label, size, terms = [] }) =>
    el("li", {},
      el("bdi", {}, label), bar(size / bySize[0].size, "against"), el("span", { class: "amount" }, count(size)),
      hasTerms && el("span", { class: "chips" }, terms.map((term) => el("bdi", {}, term)))));
  const caption = [
    hasTerms ? say("The rows of each class, and the terms that mark it.", "每个类别的行数，以及最能代表它的词。") : say("The rows of each class.", "每个类别的行数。"),
    figures.classes > classes.length && say(` These are the ${count(classes.length)} largest.`, `这里只列出最大的 ${count(classes.length)} 个。`),
  ];
  return card(say("Classes", "类别"), caption, list, more);
}

function columnsCard() {
  const kinds = { text: "文本", category: "类别", number: "数值", date: "日期", matrix: "矩阵" };
  const body = el("tbody");
  const more = foldable("columns", body, data.columns, 8, ({ title, kind, blank, distinct }) =>
    el("tr", {},
      el("th", { scope: "row" }, title), el("td", { class: "word" }, say(kind, kinds[kind] ?? kind)),
      el("td", {}, count(distinct)), el("td", { class: blank >= 0.2 && "for" }, blank ? chance(blank) : blank === 0 ? "0" : "–")));
  const head = el("tr", {},
    el("th", {}, say("Column", "列")), el("th", { class: "word" }, say("Read as", "类型")),
    el("th", {}, say("Values", "不同取值")), el("th", {}, say("Blank", "空白")));
  const caption = data.columnCount > data.columns.length
    ? say(`The first ${data.columns.length} of ${count(data.columnCount)}.`, `共 ${count(data.columnCount)} 列，这里是前 ${data.columns.length} 列。`)
    : say("How each was read, and how often it is blank.", "每一列按什么类型读取，有多少空白。");
  return card(say("Columns", "各列"), caption, scroller(say("Columns", "各列"), el("table", { class: "figures" }, el("thead", {}, head), body)), more);
}

function lengthsCard({ lengths: { bins, median, longest } }, blank, suffix) {
  const powers = [...bins.keys()].filter((at) => bins.length < 6 || Number.isInteger(Math.log2(bins[at][0])));
  const across = {
    title: say("Tokens in a text", "每条文本的词元数"), range: [0, bins.length],
    ticks: powers.filter((_, at) => at % Math.ceil(powers.length / 6) === 0), shown: (at) => count(bins[at][0]),
  };
  const title = say("Text lengths", "文本长度") + suffix;
  const chart = plot(title, across, { ticks: roundTicks(0, largest(bins.map((bin) => bin[2])), 4), shown: count }, { height: 190, left: 48 });
  bins.forEach(([low, high, rows], at) => chart.column(at + 0.06, at + 0.94, rows, "against", `${between([low, high], count)}: ${rowsOf(rows)}`));
  const caption = say(
    `The median text has ${count(median)} tokens and the longest ${count(longest)}. ${blank ? `${chance(blank)} are` : "None is"} blank.`,
    `长度的中位数是 ${count(median)} 个词元，最长 ${count(longest)} 个。${blank ? `有 ${chance(blank)} 是空白。` : "没有空白文本。"}`);
  return card(title, caption, chart.drawing);
}

function stopWordsCard({ stopWords }, suffix) {
  const title = say("Frequent words that mark no class", "不代表任何类别的高频词") + suffix;
  if (!stopWords.length) return card(title, say("There are none.", "没有这样的词。"));
  return card(title, say("Each is about as common in every class. A stop list makes the model smaller, but check the accuracy with it.",
    "它们在各个类别中出现得差不多一样多。列为停用词能让模型更小，但请留意准确率是否下降。"),
    el("p", { class: "chips" }, stopWords.map(([word, share]) => el("bdi", { title: say(`in ${percent(share, 0)} of the rows`, `见于 ${percent(share, 0)} 的行`) }, word))),
    saver(say("Save as a stop list", "保存为停用词表"), "stop-words.txt", stopWords.map(([word]) => `${word}\n`).join("")));
}

function tokensCard({ samples }, suffix) {
  return samples.length > 0 && card(say("What the model reads", "模型读到的内容") + suffix,
    say("Some texts beside their tokens. Neighbouring tokens also count together.", "几条文本及其词元。相邻的词元还会合起来计数。"),
    el("ul", { class: "samples" }, samples.map(({ text, tokens }) =>
      el("li", {}, el("p", { class: "quote", dir: "auto" }, text), el("p", { class: "chips tokens" }, tokens.map((token) => el("bdi", {}, token)))))));
}

function dataPart() {
  const isPlain = data.columnCount === 1 && data.texts.length === 1;
  const texts = data.texts.map((text) => {
    const suffix = isPlain ? "" : ` · ${text.title}`;
    return [el("div", { class: "halves" }, lengthsCard(text, text.blank, suffix), stopWordsCard(text, suffix)), tokensCard(text, suffix)];
  });
  return [classSizesCard(), !isPlain && columnsCard(), texts];
}
