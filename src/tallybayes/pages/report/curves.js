"use strict";

function thresholdCard() {
  const curved = classes.filter(({ curve }) => curve);
  if (!curved.length) return null;
  const title = say("Precision against recall", "精确率与召回率");
  const [figure, controls] = [el("div"), el("div", { class: "controls" })];

  function draw(place) {
    const { label, curve, rows, predicted, averagePrecision } = curved[place];
    const points = curve.map(([, hits, alarms]) => [hits / rows, hits / (hits + alarms)]);
    const chart = plot(`${title}: ${label}`, shareAxis(say("Recall", "召回率")), shareAxis(), { width: 400, height: 260 });
    const line = [...points, [0, points.at(-1)[1]]];
    chart.area([[1, 0], ...line, [0, 0]], "against");
    chart.line(line, "against");
    const guide = chart.drawing.appendChild(svg("path", { class: "line guide" }));
    const dot = chart.dot(points[0], "for", "", 6);
    const [threshold, tiles, sentence] = [el("b"), el("div", { class: "pair" }), note()];
    const slider = el("input", { type: "range", min: 0, max: curve.length - 1, oninput: () => move(slider.valueAsNumber) });

    function move(at) {
      const [[probability, hits, alarms], [recall, precision]] = [curve[at], points[at]];
      const shown = probability > 0.999 || probability < 0.001 ? probability.toFixed(6) : (Math.floor(probability * 1e4) / 1e4).toFixed(4);
      slider.value = choices[`threshold ${place}`] = at;
      set(slider, { "aria-valuetext": shown });
      set(dot, { cx: chart.x(recall), cy: chart.y(precision) });
      set(guide, { d: `M${chart.x(0)} ${chart.y(precision)}H${chart.x(recall)}V${chart.y(0)}` });
      fill(threshold, shown);
      fill(tiles, tile(say("Precision", "精确率"), percent(precision)), tile(say("Recall", "召回率"), percent(recall)));
      fill(sentence, say(
        `This finds ${count(hits)} of its ${rowsOf(rows)}, with ${count(alarms)} false alarm${alarms === 1 ? "" : "s"}. Average precision: ${percent(averagePrecision)}.`,
        `这样能找出它 ${count(rows)} 行中的 ${count(hits)} 行，误报 ${count(alarms)} 行。平均精确率为 ${percent(averagePrecision)}。`));
    }

    function follow(event) {
      if (!event.buttons) return;
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.drawing.getScreenCTM().inverse());
      const distances = points.map(([recall, precision]) => Math.hypot(chart.x(recall) - x, chart.y(precision) - y));
      move(distances.indexOf(Math.min(...distances)));
    }

    fill(figure, set(chart.drawing, { class: "plot movable", onpointerdown: follow, onpointermove: follow }));
    fill(controls, el("label", { class: "slider" }, el("span", {}, say("Threshold", "阈值")), threshold, slider), tiles, sentence);
    const gaps = curve.map(([, hits, alarms]) => Math.abs(hits + alarms - predicted)); // start at what the model does now
    move(choices[`threshold ${place}`] ?? gaps.indexOf(Math.min(...gaps)));
  }

  const weakest = curved.indexOf(curved.reduce((one, other) => (other.f1 < one.f1 && other.rows >= 20 ? other : one)));
  const usual = curved.length === 2 ? 1 : figures.multilabel ? 0 : weakest;
  const list = chooser("curve", say("Class", "类别"), curved.map(({ label }) => label), draw, usual);
  return card(title,
    say("Give a label only from some probability up: the higher that threshold, the fewer false alarms and the more misses.",
      "概率达到阈值才给出该标签：阈值越高，误报越少，漏报越多。"),
    el("div", { class: "threshold" }, figure, el("div", {}, list, controls)));
}

function reliabilityCard() {
  const title = say("Is it as sure as it should be?", "它的把握可信吗？");
  const chart = plot(title, shareAxis(say("Probability that it gave", "模型给出的概率")), shareAxis());
  // With several labels a row, the plain noes would shrink every other dot.
  const most = largest([1, ...data.reliability.slice(figures.multilabel ? 1 : 0).map((band) => band[2])]);
  chart.line([[0, 0], [1, 1]], "guide");
  for (const [sure, right, rows] of data.reliability) {
    chart.dot([sure, right], "against soft", `${percent(sure)} → ${percent(right)} (${count(rows)})`, 2.5 + 7 * Math.sqrt(Math.min(rows / most, 1)));
  }
  return card(title, say("How often it was right at each probability. Below the line is too sure; a larger dot is more rows.",
    "各档概率下实际判对的比例。落在虚线下方表示过于自信；点越大，行数越多。"), chart.drawing);
}

/** Accuracy and macro-F1 along a logarithmic axis, with one point picked out. */
function scoresChart(title, across, points, along, picked) {
  const main = figures.multilabel ? say("Micro-F1", "微平均 F1") : say("Accuracy", "准确率");
  const series = [["macroF1", "muted", say("Macro-F1", "宏平均 F1")], ["score", "against", main]];
  const everything = picked ? [...points, picked] : points;
  const places = everything.map((point) => point[along]);
  const range = [Math.min(...places), Math.max(...places)];
  const chart = plot(title, { ...across, log: true, range }, scoreAxis(everything.flatMap(({ score, macroF1 }) => [score, macroF1 ?? score])), { right: 22 });
  for (const [key, tone, name] of series) {
    chart.line(points.map((point) => [point[along], point[key]]), tone);
    for (const point of points) chart.dot([point[along], point[key]], tone, `${across.shown(point[along])}: ${name} ${percent(point[key])}`);
  }
  if (picked) chart.dot([picked[along], picked.score], "for", percent(picked.score), 5.5);
  return [chart.drawing, legend(...series.toReversed().map(([, tone, name]) => [tone, name]), picked && ["for", say("This model", "当前模型")])];
}

function alphaCard() {
  const { points, used } = data.alpha;
  if (!points.length) return null;
  const title = say("Does smoothing matter?", "平滑重要吗？");
  const across = { title: "alpha", ticks: points.map(({ value }) => value), shown: String };
  const [own, best] = [points.find(({ value }) => value === used), points.reduce((one, other) => (other.score > one.score ? other : one))];
  const gain = (100 * (best.score - (own ?? best).score)).toFixed(1);
  const caption = [
    say(`Each alpha is tried on the same ${rowsOf(best.tested)}. `, `在同样的 ${count(best.tested)} 行上逐一尝试。`),
    gain / 100 >= Math.max(0.005, Math.sqrt((best.score * (1 - best.score)) / best.tested))
      ? say(`With ${best.value}, it gains ${gain} points.`, `取 ${best.value} 可提高 ${gain} 个百分点。`)
      : say("None is clearly better.", "没有明显更好的取值。"),
  ];
  return card(title, caption, scoresChart(title, across, points, "value", own));
}

function growthCard() {
  const points = data.growth;
  if (!points.length) return null;
  const title = say("Would more data help?", "更多数据有用吗？");
  const across = { title: say("Training rows", "训练行数"), ticks: points.map(({ rows }) => rows), shown: count };
  const own = data.isTest && { rows: data.modelRows, score: figures.multilabel ? figures.micro_f1 : figures.accuracy };
  if (own && own.rows > 2 * points.at(-1).rows) across.ticks = [points[0].rows, points[2].rows, points[4].rows, own.rows];
  return card(title, say("Models that learnt more and more of these rows, each tested on rows that it hadn't.", "让模型学习其中越来越多的行，再用没学过的行来测试。"),
    scoresChart(title, across, points, "rows", own));
}
