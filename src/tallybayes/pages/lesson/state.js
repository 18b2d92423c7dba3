"use strict";
// What the reader can change, and the way that a change reaches every figure.

const { el, svg, fill, set, say } = kit;

const WORDS = [0, 1, 2, 3];
const LABELS = [0, 1];
const USUAL_NAMES = {
  words: [["free", "免费"], ["prize", "中奖"], ["meeting", "会议"], ["classmate", "同学"]],
  labels: [["spam", "垃圾邮件"], ["normal", "正常邮件"]],
};

/** The ten mails, and the names typed over the usual ones. A mail `has` a true or false for each word. */
function startingTable() {
  const wordsByLabel = [
    [[0, 1], [0, 1], [0], [1], []],
    [[2], [2, 3], [0, 2], [3], [1]],
  ];
  return {
    mails: wordsByLabel.flatMap((mails, label) => mails.map((words) => ({ label, has: mailWith(words) }))),
    typed: { words: [], labels: [] },
  };
}

const mailWith = (words) => WORDS.map((word) => words.includes(word));
const state = { ...startingTable(), alpha: 0, ticked: mailWith([0, 1]) };

const nameOf = (kind, index) => state.typed[kind][index] || say(...USUAL_NAMES[kind][index]);
const wordName = (word) => nameOf("words", word);
const labelName = (label) => nameOf("labels", label);
const quoted = (word) => `“${wordName(word)}”`;

const watchers = [];
const refresh = () => watchers.forEach((watcher) => watcher());
kit.onLanguage(refresh);

/** Run `update` on a node now and after each change. Controls are updated, never rebuilt, so they keep the focus. */
function watch(node, update) {
  watchers.push(() => update(node));
  update(node);
  return node;
}

/** An element whose children are drawn again after each change. */
const live = (tag, attributes, draw) =>
  watch(el(tag, attributes), (node) => {
    const drawn = fill(node.cloneNode(), draw());
    // Replacing equal content would make a screen reader announce every figure again.
    if (!drawn.isEqualNode(node)) fill(node, [...drawn.childNodes]);
  });

/** An event handler that changes something and then redraws. */
const changing = (change) => (event) => {
  change(event);
  refresh();
};
