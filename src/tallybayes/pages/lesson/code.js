"use strict";
// Part 10: the reader's table and mail as a Python program.
{
  // A JSON string is also a Python string.
  const literal = (text) => el("span", { class: "string" }, JSON.stringify(text));
  const comment = (text) => el("span", { class: "comment" }, `  # ${text}`);
  const list = (has) => ["[", WORDS.filter((word) => has[word]).map((word, index) => [index > 0 && ", ", literal(wordName(word))]), "]"];

  function program() {
    const shares = posteriors(stepsFor(state.ticked, state.alpha).at(-1).products);
    const best = shares && winner(shares);
    const repeated = (label) => ["[", literal(labelName(label)), `] * ${mailsOf(label).length}`];
    return [
      "from tallybayes import NaiveBayes",
      "",
      "mails = [",
      ...LABELS.flatMap(mailsOf).map((mail) => ["    ", list(mail.has), ","]),
      "]",
      ["labels = ", repeated(0), " + ", repeated(1)],
      ["model = NaiveBayes(", literal("bernoulli"), `, alpha=${state.alpha})`],
      "model.fit(mails, labels)",
      "",
      ["mail = ", list(state.ticked), !shares && comment(say("both products are zero: raise alpha", "两个乘积都是零：请调大 alpha"))],
      ["print(model.predict_one(mail))", best !== null && comment(labelName(best))],
      ["print(model.predict_proba([mail]).max().round(4))", shares && comment(Math.max(...shares).toFixed(4).replace(/0{1,3}$/, ""))],
      "print(model.explain(mail))",
    ].map((line) => [line, "\n"]);
  }

  figure("code", el("pre", { tabindex: 0, role: "group", "aria-label": "Python" }, live("code", {}, program)));
}
