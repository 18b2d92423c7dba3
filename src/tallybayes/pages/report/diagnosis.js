"use strict";

function diagnosisPart() {
  const passed = data.findings.filter(({ level }) => level === "fine");
  const raised = data.findings.filter(({ level }) => level !== "fine");
  const finding = ({ level, text, remedy, rows }) =>
    el("li", { class: `finding ${level}-level` },
      el("span", { class: "level" }, level === "problem" ? say("Fix this", "需要处理") : say("Worth knowing", "值得留意")),
      el("div", {},
        el("p", {}, say(...text)),
        el("p", { class: "remedy" }, say(...remedy)),
        rows.length > 0 && el("details", {}, el("summary", {}, say("See some of the rows", "查看部分相关的行")), examples(rows))));
  const checks = el("ul", {}, passed.map(({ text }) => el("li", {}, say(...text))));
  if (!raised.length) return el("div", { class: "card passed" }, el("h3", {}, say("Nothing needs your attention", "没有发现需要处理的问题")), checks);
  return el("div", { class: "diagnosis" },
    el("ul", { class: "card findings" }, raised.map(finding)),
    passed.length > 0 && el("div", { class: "passed" },
      el("h3", {}, say("Checked, and fine", "已检查，没有问题")),
      checks));
}
