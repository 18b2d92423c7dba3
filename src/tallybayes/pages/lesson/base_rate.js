"use strict";
// Part 8: what a positive test means, among ten thousand people.
{
  const [ACROSS, DOWN] = [125, 80];
  const PEOPLE = ACROSS * DOWN;
  const rates = { ill: 1, right: 99 };

  function outcomes() {
    const ill = (PEOPLE * rates.ill) / 100;
    const found = (ill * rates.right) / 100;
    const alarmed = ((PEOPLE - ill) * (100 - rates.right)) / 100;
    return { ill, healthy: PEOPLE - ill, found, alarmed };
  }

  /** `count` dots, in columns of `height` that start at `x` and go left (-1) or right (1). */
  function dots(kind, count, { x, direction, height }) {
    const top = Math.floor((DOWN - height) / 2);
    let d = "";
    // Dashes of no length draw the dots, so a column is one stroke.
    for (let left = count; left > 0; left -= height, x += direction) d += `M${x + 0.5} ${top + 0.5}v${Math.min(left, height) - 0.5}`;
    return svg("path", { d, class: kind });
  }

  function crowd() {
    const { found, alarmed } = outcomes();
    const middle = Math.floor(ACROSS / 2);
    const height = Math.ceil(Math.sqrt(Math.max(found, alarmed)));
    return [
      svg("svg", { class: "crowd", viewBox: `0 0 ${ACROSS} ${DOWN}`, "aria-hidden": true },
        dots("everyone", PEOPLE, { x: 0, direction: 1, height: DOWN }),
        dots("for", Math.round(found), { x: middle - 1, direction: -1, height }),
        dots("against", Math.round(alarmed), { x: middle + 1, direction: 1, height })),
      el("p", { class: "note" }, say("10,000 people, a dot each. The coloured ones test positive.", "一个点是一个人，共 10,000 人。彩色的点是检测呈阳性的人。")),
    ];
  }

  function answer() {
    const { ill, healthy, found, alarmed } = outcomes();
    const shares = posteriors([found, alarmed]);
    const group = (side, count, text) => el("p", { class: "tile" }, el("b", { class: tone(side) }, tenths(count)), text);
    return [
      el("div", { class: "pair" },
        group(0, found, say(`of the ${tenths(ill)} ill people test positive`, `${tenths(ill)} 名患者中的阳性人数`)),
        group(1, alarmed, say(`of the ${tenths(healthy)} healthy people do too`, `${tenths(healthy)} 名健康人中的阳性人数`))),
      split(shares, say(["ill", "healthy"], ["患病", "健康"])),
      el("p", { class: "caption" }, say("The chance of being ill after a positive test: ", "检测呈阳性时，真正患病的概率："),
        `${tenths(found)} ÷ (${tenths(found)} + ${tenths(alarmed)}) → ${percent(shares[0])}`),
    ];
  }

  const shown = (value) => `${value}%`;
  figure("base-rate",
    el("div", { class: "pair" },
      slider(rates, "ill", { name: () => say("People ill", "患病率"), shown, min: 0.1, max: 20, step: 0.1 }),
      slider(rates, "right", { name: () => say("Test is right", "检测准确率"), shown, min: 80, max: 99.9, step: 0.1 })),
    live("div", {}, crowd),
    live("div", { class: "stack", "aria-live": "polite" }, answer));
}
