"use strict";

const DATE_PARTS = { date: "日期", month: "月份", weekday: "星期", hour: "小时" };

/** An interval's name, which the scorecard gives in English. */
const interval = (name) => say(name, name.replace(/^(up to|above|after) /, (_, word) => ({ "up to": "至多 ", above: "高于 ", after: "晚于 " })[word]).replace(" to ", " 至 "));

function stepsChart(title, steps, least) {
  const reach = roundTicks(0, Math.max(least, largest(steps.map((step) => Math.abs(step[1]))))).at(-1);
  const total = steps.reduce((sum, step) => sum + step[2], 0) || 1;
  const up = { ticks: [-reach, 0, reach], shown: (points) => (points ? evidence.signed(points).replace(/\.?0+$/, "") : "0") };
  const chart = plot(title, { ticks: [], range: [0, 1] }, up, { width: 320, height: 120, left: 32, right: 2, bottom: 8 });
  const readout = el("p", { class: "ends" });
  const rest = () => fill(readout, [...new Set([steps[0], steps.at(-1)])].map(([value]) => el("span", {}, interval(value))));
  let [before, at] = [0, -1];
  const columns = steps.map(([value, points, rows], place) => {
    const width = 0.6 * (rows / total) + 0.4 / steps.length; // rare values stay visible
    const column = chart.column(before, (before += width), points, points > 0 ? "for" : "against", interval(value));
    return set(column, { onpointerenter: () => read(place) });
  });
  function read(place) {
    columns[at]?.classList.remove("picked");
    columns[(at = place)]?.classList.add("picked");
    if (place < 0) return rest();
    fill(readout, el("b", {}, interval(steps[at][0])), el("b", {}, evidence.signed(steps[at][1])));
  }
  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) read(Math.max(0, Math.min(at + step, steps.length - 1)));
  }
  rest();
  return [set(chart.drawing, { tabindex: 0, onkeydown, onblur: () => read(-1), onpointerleave: (event) => event.pointerType === "mouse" && read(-1) }), readout];
}

function scorecardCard() {
  if (!data.scorecards.length) return null;
  const [grid, key, more] = [el("div", { class: "scorecard" }), el("div"), el("div")];

  function draw(place) {
    const { label, against, columns } = data.scorecards[place];
    const sizes = columns.slice(0, 6).map(({ steps, bars }) => largest([...steps, ...bars].map((line) => Math.abs(line[1]))));
    const usual = sizes.sort((one, other) => one - other)[sizes.length >> 1] || 1; // one extreme column mustn't flatten the rest
    fill(key, legend(["for", say(`Towards ${label}`, `倾向于“${label}”`)], ["against", against == null ? say("Away from it", "不倾向于它") : say(`Towards ${against}`, `倾向于“${against}”`)]));
    fill(more, foldable("scorecard", grid, columns, 6, ({ title, part, steps, bars, more: others }) =>
      el("div", {},
        el("h4", {}, title, part && el("span", {}, say(part, DATE_PARTS[part] ?? part))),
        steps.length > 0 && stepsChart(title, steps, usual),
        el("ul", { class: "reasons" }, bars.map(([value, points, rows]) => {
          const reach = Math.max(usual, largest(bars.map((line) => Math.abs(line[1]))));
          const tone = points > 0 ? "for" : "against";
          return el("li", { title: rowsOf(rows) },
            el("bdi", {}, value ?? el("i", {}, say("blank", "空白"))),
            el("span", { class: `pull ${tone}`, style: { "--share": Math.abs(points) / reach } }),
            el("span", { class: tone }, evidence.signed(points)));
        })),
        others > 0 && note(say(`and ${count(others)} rarer`, `另有 ${count(others)} 个较少见的取值`)))));
  }

  const list = chooser("contest", say("Class", "类别"), data.scorecards.map(({ label }) => label), draw);
  return card(say("What each value says", "每个取值说明了什么"),
    say("The evidence of each column by value, in log odds. The columns that matter most come first.",
      "各列每个取值提供的证据，以对数几率计。越重要的列排得越靠前。"), list, key, grid, more);
}
