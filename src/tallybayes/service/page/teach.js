"use strict";

/** Correcting the label. The token stays in its field, and is stored nowhere. */
(() => {
  const { el, fill, say, set } = kit;
  const node = (id) => document.getElementById(id);
  const form = node("teach").querySelector("form");
  const [chips, newLabel, undo] = [node("labels"), node("new-label"), node("undo")];
  const { multilabel } = kit.data.info;
  const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
  let taught = null; // the last row learnt from here, and its label
  let unanswered = null; // a request that may have counted, so that trying it again reuses its id
  let isSending = false;
  let outcome = () => "";

  form.hidden = !kit.data.learns;
  node("teach-off").hidden = kit.data.learns;

  function tell(sentence) {
    outcome = sentence;
    fill(node("outcome"), sentence());
    undo.hidden = !(taught && kit.data.forgets);
  }

  /** As strings, which the model matches to labels of any type. */
  function chosen() {
    const labels = [...chips.querySelectorAll(":checked")].map((chip) => chip.value);
    if (newLabel.value.trim()) labels.push(newLabel.value.trim());
    return multilabel ? labels : labels.at(-1);
  }

  async function send(route, body, done) {
    if (isSending) return;
    const token = node("token").value.trim();
    const wrongToken = () => say("That isn’t this service’s token.", "令牌不正确。");
    if (/[^ -~]/.test(token)) return tell(wrongToken);
    isSending = true;
    if (!same(unanswered?.request, [route, body])) {
      unanswered = { request: [route, body], id: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    }
    try {
      await service.call(route, { ...body, ids: [unanswered.id] }, token);
      unanswered = null;
      done();
      await service.reread();
    } catch (error) {
      tell(error.status === 401 ? wrongToken : () => error.message);
    }
    isSending = false;
  }

  function learn(event) {
    event.preventDefault();
    const [row, label] = [fields.row(), chosen()];
    const isAgain = same(taught?.row, row);
    if (fields.isBlank()) return tell(() => say("Fill in something to learn first.", "请先输入要学习的内容。"));
    if (label === undefined) return tell(() => say("Choose the right label first.", "请先选择正确的标签。"));
    if (isAgain && same(taught.label, label)) return tell(() => say("It has just learnt that.", "这条刚才已经学过了。"));
    const previous = isAgain && kit.data.forgets ? { previous_labels: [taught.label] } : {};
    send("learn", { rows: [row], labels: [label], ...previous }, () => {
      const names = () => el("b", {}, [label].flat().join(say(", ", "、")) || say("no label", "无标签"));
      taught = { row, label };
      tell(() => say(["Learnt as ", names(), "."], ["已学为 ", names(), "。"]));
    });
  }

  function forget() {
    send("forget", { rows: [taught.row], labels: [taught.label] }, () => {
      taught = null;
      tell(() => say("Forgotten again.", "已撤销。"));
      node("learn").focus();
    });
  }

  service.onInfo(({ classes }) => {
    const wanted = [chosen()].flat();
    const type = multilabel ? "checkbox" : "radio";
    const chip = (value) => el("label", {}, el("input", { type, name: "label", value, checked: wanted.includes(value) }), el("bdi", {}, value));
    if (kit.data.learns) fill(chips, classes.map(String).map(chip));
    newLabel.value = "";
  });
  if (!multilabel) {
    set(chips, { onchange: () => (newLabel.value = "") });
    set(newLabel, { oninput: () => chips.querySelectorAll(":checked").forEach((chip) => (chip.checked = false)) });
  }
  set(form, { onsubmit: learn });
  set(undo, { onclick: forget });
  kit.onLanguage(() => tell(outcome));
})();
