"use strict";

/** The row that a person fills in, with its evidence drawn in place. */
const fields = (() => {
  const { el, fill, say, set } = kit;
  const box = document.getElementById("fields");
  const alone = kit.data.fields.length === 1;

  function textField(column, id) {
    const input = el("textarea", { id, rows: 1, dir: "auto", spellcheck: "false", oninput: () => draw() });
    let marks = evidence.highlight("", []);
    let shown = { text: "", pieces: [] };

    /** Until the next answer comes, the marks before the edit stay. */
    function draw(text = shown.text, pieces = shown.pieces) {
      shown = { text, pieces };
      const [then, now] = [Array.from(text), Array.from(input.value)];
      const edit = then.findIndex((letter, at) => letter !== now[at]);
      const kept = pieces.map((piece) => ({ ...piece, spans: piece.spans.filter(([, end]) => edit < 0 || end <= edit) }));
      const fresh = set(evidence.highlight(input.value, kept), { "aria-hidden": true });
      marks.replaceWith(fresh);
      marks = fresh;
    }

    kit.onLanguage(() => alone && set(input, { placeholder: say("Type or paste a text, in English or Chinese…", "输入或粘贴一段文字，中英文均可……") }));
    return { input, draw, node: el("div", { class: "sheet" }, marks, input) };
  }

  function cellField(column, id) {
    const type = { number: "number", date: "date" }[column.kind] ?? "text";
    const input = el("input", { id, type, step: type === "number" && "any", list: `${id}-choices`, autocomplete: "off" });
    const choices = el("datalist", { id: `${id}-choices` }, column.choices.map((value) => el("option", { value })));
    return { input, node: [input, choices] };
  }

  const all = kit.data.fields.map((column, number) => {
    const id = `field-${number}`;
    const field = (column.kind === "text" ? textField : cellField)(column, id);
    const [label, weight] = [el("label", { for: id }), el("span", { class: "weight" })];
    kit.onLanguage(() => fill(label, alone && column.title === "text" ? say("Your text", "你的文字") : column.title));
    box.append(el("div", { class: `field ${column.kind}` }, el("div", { class: "heading" }, label, weight), field.node));
    return { ...column, ...field, weight };
  });
  document.body.classList.toggle("many", !alone || all[0].kind !== "text");
  document.querySelector(".desk").hidden = !all.length;
  document.getElementById("too-wide").hidden = all.length > 0;
  if (matchMedia("(hover: hover)").matches) all[0]?.input.focus();

  const value = ({ input, tokens, kind }) => (tokens ? input.value.split(/\s/) : kind === "text" ? input.value : input.value || null);

  return {
    row: () => Object.fromEntries(all.map((field) => [field.name, value(field)])),
    isBlank: () => all.every(({ input }) => !input.value.trim()),
    onInput: (listener) => box.addEventListener("input", listener),
    /** Draw the explanation of `row`, which may be older than what is typed now. */
    show(row, why) {
      for (const { name, input, weight, draw } of all) {
        const pieces = [...why.phrases, ...why.unknown].filter((piece) => piece.column === name);
        const sum = pieces.reduce((soFar, piece) => soFar + piece.weight, 0);
        const tone = Math.abs(sum) < 0.005 || alone ? "" : sum > 0 ? "for" : "against";
        fill(set(weight, { class: `weight ${tone}` }), tone && evidence.signed(sum));
        if (draw) draw([row[name]].flat().join(" "), pieces);
        else set(input, { class: tone });
      }
    },
  };
})();
