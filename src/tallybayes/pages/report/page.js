"use strict";

function tile(name, value, detail) {
  return el("div", { class: "tile" }, el("span", {}, name), el("b", {}, value), detail && el("small", {}, detail));
}

function headlines() {
  const { multilabel, accuracy, accuracy_interval, micro_f1, macro_f1, auc, auc_interval, calibration_error, log_loss, coverage, mean_cost } = figures;
  return el("div", { class: "tiles" },
    multilabel && tile(say("Micro-F1", "微平均 F1"), percent(micro_f1), say("over all labels", "所有标签合计")),
    tile(multilabel ? say("Exact match", "完全匹配") : say("Accuracy", "准确率"), percent(accuracy), between(accuracy_interval, percent)),
    tile(say("Macro-F1", "宏平均 F1"), percent(macro_f1), say(`over ${count(figures.classes)} classes`, `${count(figures.classes)} 个类别的平均`)),
    !multilabel && tile("AUC", auc?.toFixed(3) ?? "–", auc_interval ? between(auc_interval, (end) => end.toFixed(3)) : say("each against the rest", "各类别的平均")),
    tile(say("Calibration error", "校准误差"), percent(calibration_error), say(`log loss ${log_loss.toFixed(3)}`, `对数损失 ${log_loss.toFixed(3)}`)),
    coverage != null && tile(say("Answered", "作答比例"), percent(coverage), say(`${percent(figures.answered_accuracy)} of them right`, `其中 ${percent(figures.answered_accuracy)} 判对`)),
    mean_cost != null && tile(say("Mean cost", "平均代价"), String(+mean_cost.toPrecision(3)), say("for each row", "按每行计")));
}

kit.onLanguage(() => {
  const parts = [
    ["diagnosis", say("Diagnosis", "诊断"), diagnosisPart],
    ["data", say("The data", "数据"), dataPart],
    ["model", say("The model", "模型"), modelPart],
    ["mistakes", say("Mistakes", "错误"), mistakesPart],
  ];
  // In a notebook's frame, a plain link would load the notebook's own address.
  const goTo = (id) => (event) => (event.preventDefault(), document.getElementById(id).scrollIntoView(), document.getElementById(id).focus({ preventScroll: true }));
  fill(document.querySelector("main"),
    el("div", { class: "hero" },
      el("div", {},
        el("h1", {}, data.title ?? say("Model report", "模型报告")),
        el("p", { class: "lead" }, say(...data.verdict)),
        note(say(...data.method), say(" Ranges are 95% intervals.", "所列范围是 95% 置信区间。"))),
      headlines()),
    el("nav", { "aria-label": say("Contents", "目录") }, parts.map(([id, name]) => el("a", { href: `#${id}`, onclick: goTo(id) }, name))),
    parts.map(([id, name, draw]) => el("section", { id, tabindex: -1 }, el("h2", {}, name), draw())));
});
