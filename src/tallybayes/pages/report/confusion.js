"use strict";

const ROOMY_CLASSES = 12;
const NAMED_CLASSES = 20;

/** Places in `classes`: those mistaken for each other come together, the most confused first. */
function byConfusion(mistakes, size) {
  const chains = Array.from({ length: size }, (_, place) => ({ places: [place], rows: 0 }));
  for (const [truth, given, rows] of mistakes) {
    const [one, other] = [chains[truth], chains[given]];
    if (one === other) one.rows += rows;
    if (one === other || one.places.length + other.places.length > 6) continue;
    Object.assign(one, { places: [...one.places, ...other.places], rows: one.rows + other.rows + rows });
    for (const place of other.places) chains[place] = one;
  }
  return [...new Set(chains)].sort((one, other) => other.rows / other.places.length - one.rows / one.places.length).flatMap((chain) => chain.places);
}

/** One stop for Tab; the arrow keys go to the next cell that has rows. */
function moveInMatrix(event) {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  const cell = event.target.closest("td");
  if (!step || !cell) return;
  event.preventDefault();
  const { rows } = cell.closest("tbody");
  let [row, column] = [cell.parentNode.sectionRowIndex, cell.cellIndex];
  while (rows[(row += step[0])]?.cells[(column += step[1])]) {
    const next = rows[row].cells[column].querySelector("button");
    if (next) return next.focus();
  }
}

function confusionCard() {
  const { multilabel } = figures;
  const outcomes = [say("found", "找到"), say("missed", "漏掉"), say("wrongly given", "误加")];
  const isRight = ([truth, given]) => given === (multilabel ? 0 : truth);
  const size = classes.filter(({ terms }) => terms).length;
  const mistakes = data.cells.filter((cell) => !isRight(cell));
  const cells = new Map(data.cells.map((cell) => [`${cell[0]} ${cell[1]}`, cell]));
  const worst = largest(mistakes.map((cell) => cell[2]));
  const order = multilabel || size <= ROOMY_CLASSES ? [...Array(size).keys()] : byConfusion(mistakes, size);
  const [holder, opened] = [el("div"), el("div", { class: "opened", "aria-live": "polite" })];
  const named = ([truth, given]) => `${classes[truth].label} ${multilabel ? `· ${outcomes[given]}` : `→ ${classes[given].label}`}`;

  function open(cell) {
    choices.cell = cell;
    for (const one of holder.querySelectorAll("td button")) set(one, { "aria-pressed": one.cell === cell, tabindex: one.cell === cell ? 0 : -1 });
    if (!holder.querySelector("[tabindex='0'][aria-pressed]")) holder.querySelector("td button")?.setAttribute("tabindex", 0);
    fill(opened, el("h4", {}, named(cell), el("span", {}, rowsOf(cell[2]))),
      cell[3].length ? examples(cell[3]) : note(say("The report has no room for these rows.", "报告篇幅有限，没有收录这些行。")));
  }

  function box(truth, given, hasNumbers) {
    const cell = cells.get(`${truth} ${given}`);
    if (!cell) return el("td");
    const strength = isRight(cell) ? cell[2] / classes[truth].rows : Math.sqrt(cell[2] / Math.max(worst, 0.4 * classes[truth].rows));
    const hint = `${named(cell)}: ${rowsOf(cell[2])}`;
    const attributes = { class: isRight(cell) ? "against" : "for", style: { "--strength": strength.toFixed(2) }, title: hint, "aria-label": hint };
    return el("td", {}, Object.assign(button(hasNumbers && count(cell[2]), () => open(cell), attributes), { cell }));
  }

  function draw(isWhole) {
    const shown = isWhole || size <= NAMED_CLASSES ? order : order.slice(0, multilabel ? ROOMY_CLASSES : NAMED_CLASSES - 2);
    const isDense = !multilabel && shown.length > NAMED_CLASSES;
    const isNumbered = !multilabel && (shown.length > 6 || shown.some((place) => classes[place].label.length > 12));
    const heads = multilabel ? outcomes : shown.map((place, at) => (isNumbered ? (isDense && at % 5 !== 4 ? "" : at + 1) : classes[place].label));
    const table = el("table", { class: `matrix ${isDense ? "dense" : isNumbered ? "numbered" : shown.length <= 3 ? "small" : ""}`, onkeydown: moveInMatrix },
      el("thead", {}, el("tr", {},
        el("td", {}, !multilabel && say("true ↓  predicted →", "真实 ↓  预测 →")), heads.map((head) => el("th", { scope: "col" }, el("span", {}, head))))),
      el("tbody", {}, shown.map((truth, at) => el("tr", {},
        el("th", { scope: "row", title: classes[truth].label }, el("span", {}, el("bdi", {}, classes[truth].label), isNumbered && el("small", {}, at + 1))),
        (multilabel ? [0, 1, 2] : shown).map((given) => box(truth, given, !isDense))))));
    fill(holder, el("div", { class: "scroll" }, table));
    layout.classList.toggle("wide", isDense || (!multilabel && shown.length > ROOMY_CLASSES));
    open(choices.cell ?? mistakes.find(([truth, given]) => shown.includes(truth) && (multilabel || shown.includes(given))) ?? data.cells[0]);
  }

  if (!data.cells.length) return null;
  const layout = el("div", { class: "confusion" }, holder, opened);
  const views = [multilabel ? say("The largest labels", "最大的几个标签") : say("The most confused classes", "最容易混淆的类别"),
    size < figures.classes ? say(`The largest ${size}`, `最大的 ${size} 个`) : say(`All ${size}`, `全部 ${size} 个`)];
  const view = chooser("matrix", say("Show", "显示"), views.slice(0, size > NAMED_CLASSES ? 2 : 1), draw);
  return card(multilabel ? say("Hits and misses", "命中与失误") : say("Confusion matrix", "混淆矩阵"),
    say("Choose a cell to see its rows. Blue is right and orange is wrong.", "点选一格，查看其中的行。蓝色是判对的，橙色是判错的。"), view, layout);
}
