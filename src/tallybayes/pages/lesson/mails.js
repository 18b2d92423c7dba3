"use strict";
// Part 1: the table of mails, which the reader can change.
{
  const complaint = el("p", { class: "note for complaint", role: "alert" });
  // The cell under the pointer or the focus. Its word is null in the label column.
  let pointed = null;

  function describe() {
    if (!pointed) return say("Point to read a cell. Change it with a click, or arrows and Space.",
      "指向任意一格可查看含义；点击它，或用方向键和空格键，即可修改。");
    const { label } = state.mails[pointed.row];
    const { word } = pointed;
    const size = mailsOf(label).length;
    if (word !== null) {
      return say([`${quoted(word)} is in ${countOf(word, label)} of the ${size} mails labelled `, labelTag(label), "."],
        [`${size} 封`, labelTag(label), `中，有 ${countOf(word, label)} 封含${quoted(word)}。`]);
    }
    if (size === 1) return say("This is the last mail with its label, so it stays: each class needs an example.",
      "这是该类别的最后一封邮件，不能再改：每个类别至少要有一个例子。");
    return say([`${size} of the 10 mails are labelled `, labelTag(label), "."], [`10 封邮件中，有 ${size} 封是`, labelTag(label), "。"]);
  }

  /** Light up the cells that the readout counts. */
  function highlight() {
    controls.forEach((line, row) => line.forEach((control, column) => {
      const counted = pointed && column === (pointed.word ?? -1) + 1 && state.mails[row].label === state.mails[pointed.row].label;
      control.parentNode.classList.toggle("counted", Boolean(counted));
    }));
  }

  const point = changing((at) => (pointed = at));

  function labelButton(row) {
    const name = () => labelName(state.mails[row].label);
    const flip = () => {
      const mail = state.mails[row];
      if (mailsOf(mail.label).length > 1) mail.label = 1 - mail.label;
    };
    return watch(live("button", { type: "button", onclick: changing(flip) }, name), (button) =>
      set(button, { "aria-label": say(`Mail ${row + 1} is ${name()}`, `邮件 ${row + 1} 是${name()}`) }));
  }

  function wordBox(row, word) {
    const box = el("input", { type: "checkbox", onchange: changing(() => (state.mails[row].has[word] = box.checked)) });
    return watch(box, () => {
      box.checked = state.mails[row].has[word];
      set(box, { "aria-label": say(`Mail ${row + 1} has ${wordName(word)}`, `邮件 ${row + 1} 含${wordName(word)}`) });
    });
  }

  const controls = state.mails.map((_, row) => [labelButton(row), ...WORDS.map((word) => wordBox(row, word))]);
  const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

  // Fifty controls take one Tab stop between them.
  const makeTabStop = (stop) => controls.flat().forEach((control) => (control.tabIndex = control === stop ? 0 : -1));
  makeTabStop(controls[0][0]);

  function cell(control, row, column) {
    const here = { row, word: column === 0 ? null : column - 1 };
    const onkeydown = (event) => {
      const move = ARROWS[event.key];
      if (!move) return;
      event.preventDefault();
      controls[row + move[0]]?.[column + move[1]]?.focus();
    };
    const onfocusin = () => {
      makeTabStop(control);
      point(here);
    };
    return el("td", { onkeydown, onfocusin, onpointerenter: () => point(here) }, control);
  }

  const mailRow = (line, row) =>
    watch(el("tr", {}, el("th", { scope: "row" }, row + 1), line.map((control, column) => cell(control, row, column))),
      (node) => set(node, { class: tone(state.mails[row].label) }));

  const tallyRow = (label) =>
    el("tr", { class: tone(label) },
      el("th", { scope: "row", colspan: 2 }, `${labelName(label)} × ${mailsOf(label).length}`),
      WORDS.map((word) => el("td", {}, countOf(word, label))));

  function nameField(kind, index) {
    const oninput = () => {
      const name = field.value.trim();
      // The other language's names count too, or switching would make two alike.
      const taken = USUAL_NAMES[kind].some((usual, other) => other !== index && [...usual, state.typed[kind][other]].includes(name));
      fill(complaint, taken && say(`“${name}” is taken. Choose another name.`, `“${name}”已被占用，请换一个名字。`));
      state.typed[kind][index] = taken ? "" : name;
    };
    const field = el("input", { type: "text", maxlength: 40, oninput: changing(oninput), onblur: () => tidy() });
    const tidy = () => {
      field.value = state.typed[kind][index] ?? "";
      fill(complaint);
    };
    return watch(field, () => {
      const usual = say(...USUAL_NAMES[kind][index]);
      set(field, { placeholder: usual, "aria-label": say(`Rename ${usual}`, `重命名${usual}`) });
      if (document.activeElement !== field) field.value = state.typed[kind][index] ?? "";
    });
  }

  figure("mails",
    el("table", { class: "mails", onpointerleave: (event) => event.pointerType === "mouse" && point(null) },
      live("thead", {}, () => el("tr", {},
        el("th", { scope: "col" }, "#"),
        [say("Label", "类别"), ...WORDS.map(wordName)].map((name) => el("th", { scope: "col" }, name)))),
      el("tbody", {}, controls.map(mailRow)),
      live("tfoot", {}, () => LABELS.map(tallyRow))),
    watch(set(caption(describe), { class: "caption readout" }), highlight),
    el("div", { class: "table-tools" },
      el("details", {},
        el("summary", {}, phrase("Use your own words", "换成你自己的词")),
        el("div", { class: "names" }, WORDS.map((word) => nameField("words", word)), LABELS.map((label) => nameField("labels", label))),
        complaint),
      el("button", { type: "button", onclick: changing(() => Object.assign(state, startingTable())) }, phrase("Reset", "还原"))));
}
