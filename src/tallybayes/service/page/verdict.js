"use strict";

/** Asking as the person types, and drawing the probabilities and the reasons. */
(() => {
  const { el, fill, say, set } = kit;
  const { percent } = service;
  const node = (id) => document.getElementById(id);
  const name = (label) => el("bdi", {}, String(label));
  const LISTED = 6;
  let picked = null; // the label to explain, if not the prediction
  let latest, isAsking, isOutdated;

  /** One question at a time, so that answers can't overtake each other. */
  async function ask() {
    isOutdated = true;
    if (isAsking) return;
    isAsking = true;
    while (isOutdated) {
      isOutdated = false;
      const [row, isBlank] = [fields.row(), fields.isBlank()];
      let trouble = null;
      try {
        const [{ predictions }, { explanations }] = await Promise.all([
          service.call("predict", { rows: [row], top: LISTED }),
          service.call("explain", { rows: [row], label: picked }),
        ]);
        latest = { isBlank, prediction: predictions[0], why: explanations[0] };
        fields.show(row, latest.why);
        draw();
      } catch (error) {
        trouble = error.message;
      }
      fill(node("trouble"), trouble).hidden = !trouble;
      node("answer").classList.toggle("stale", Boolean(trouble));
    }
    isAsking = false;
  }

  function draw() {
    if (!latest) return;
    drawHeadline(latest);
    drawChances(latest);
    drawReasons(latest);
  }

  function drawHeadline({ isBlank, prediction: { label, probability, abstained } }) {
    const isMany = Array.isArray(label);
    const labels = kit.data.indicator ? label.flatMap((mark, at) => (mark ? [at] : [])) : [label].flat();
    fill(node("caption"),
      isBlank ? say("Before any evidence", "还没有任何证据时")
      : abstained ? say("Too unsure to decide; it leans to", "把握不足，不作判定；倾向于")
      : isMany ? say("The labels, and how sure the closest call is", "标签，以及最没把握的一项的概率")
      : say("The verdict", "判定"));
    fill(set(node("verdict"), { class: (isBlank || abstained) && "unsure" }),
      name(labels.length ? labels.join(say(", ", "、")) : say("no label", "无标签")),
      el("b", {}, percent(probability)));
  }

  function drawChances({ prediction, why }) {
    const list = node("chances");
    const focused = list.contains(document.activeElement) && document.activeElement.value;
    const line = ({ label, probability }) =>
      el("li", {}, el("button", {
        type: "button",
        value: JSON.stringify(label),
        class: label === why.label ? "for" : label === why.against && "against",
        title: say("Show the evidence for this label", "查看支持这个标签的证据"),
        "aria-pressed": label === why.label,
        onclick() {
          picked = label;
          ask();
        },
      }, name(label), el("span", { class: "bar", style: { "--share": probability } }), el("span", {}, percent(probability))));
    fill(list, prediction.top.map(line));
    for (const button of list.querySelectorAll("button")) if (button.value === focused) button.focus();
  }

  function drawReasons({ isBlank, why }) {
    const [label, rival] = [() => name(why.label), () => name(why.against)];
    const hasRival = why.against !== null;
    const isTable = kit.data.fields.length > 1;
    const titled = (piece) => (isTable && piece.spans.length ? { ...piece, text: `${why.titles[piece.column]}: ${piece.text}` } : piece);
    const [ours, theirs] = [set(label(), { class: "for" }), set(rival(), { class: "against" })];
    fill(node("why"), hasRival ? [ours, say(" against ", " 对比 "), theirs] : say(["For and against ", ours], ["支持与反对 ", ours, " 的证据"]));
    fill(node("reasons"),
      evidence.bars(why.phrases.map(titled), why.baseline, { count: 6 }),
      el("p", { class: "note" }, say(
        "These add up to the log odds. Each +0.69 doubles the odds.",
        "各项相加即为对数几率。每增加 0.69，几率翻一倍。")));
    fill(node("legend"), isBlank ? say("The answer follows as you type.", "边输入，边出结果。") : [
      el("span", {}, el("mark", { class: "for" }, say("for ", "支持 "), label())),
      el("span", {}, el("mark", { class: "against" }, hasRival ? [say("for ", "支持 "), rival()] : say("against it", "反对"))),
      why.unknown.some((piece) => piece.spans.length) && el("span", { class: "unseen" }, say("never seen", "从未见过")),
    ]);
  }

  function askAfresh() {
    picked = null;
    ask();
  }

  fields.onInput(askAfresh);
  if (kit.data.fields.length) service.onInfo(askAfresh);
  kit.onLanguage(draw);
})();
