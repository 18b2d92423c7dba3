"use strict";

function classFiguresCard() {
  const title = figures.multilabel ? say("Label by label", "各标签的成绩") : say("Class by class", "各类别的成绩");
  const heads = [
    ["label", say("Class", "类别")], ["rows", say("Rows", "行数")], ["f1", "F1"], ["precision", say("Precision", "精确率")],
    ["recall", say("Recall", "召回率")], ["false_alarm_rate", say("False alarms", "误报率")], ["auc", "AUC"],
  ];
  const [sorted, body] = [[...classes], el("tbody")];
  const ranged = (share, interval, digits) => el("td", { title: interval && between(interval, (end) => percent(end, digits)) }, percent(share, digits));
  const more = foldable("figures", body, sorted, 10, (one) =>
    el("tr", {},
      el("th", { scope: "row" }, el("bdi", {}, one.label)), el("td", {}, count(one.rows)),
      el("td", {}, el("span", { class: "gauge" }, bar(one.f1, one.f1 < 0.8 * figures.macro_f1 ? "for" : "against"), percent(one.f1))),
      el("td", {}, percent(one.precision)), ranged(one.recall, one.recall_interval), ranged(one.false_alarm_rate, one.false_alarm_interval, 2),
      el("td", {}, one.auc?.toFixed(3) ?? "–")));
  const cells = heads.map(([key, name]) =>
    el("th", { scope: "col" }, button(name, () => sort(key, choices.sort[0] === key ? -choices.sort[1] : 1))));

  function sort(key, sign) {
    choices.sort = [key, sign];
    sorted.sort((one, other) => sign * (key === "label" ? one.label.localeCompare(other.label, undefined, { numeric: true }) : one[key] - other[key]));
    cells.forEach((cell, at) => set(cell, { "aria-sort": heads[at][0] === key && (sign > 0 ? "ascending" : "descending") }));
    more.redraw();
  }

  sort(...(choices.sort ?? (figures.multilabel ? ["rows", -1] : ["f1", 1])));
  return card(title,
    say("Precision is how often this answer is right. Recall is how much of the class is found.", "精确率：给出这个答案时有多少是对的。召回率：这个类别有多少被找了出来。"),
    el("div", { class: "scroll" }, el("table", { class: "figures" }, el("thead", {}, el("tr", {}, cells)), body)), more);
}

function modelPart() {
  return [classFiguresCard(), confusionCard(), thresholdCard(), el("div", { class: "thirds" }, reliabilityCard(), alphaCard(), growthCard()), scorecardCard()];
}
