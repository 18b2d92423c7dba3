"use strict";
// The arithmetic of Bernoulli Naive Bayes on the table. A fraction is { top, bottom }, so that it can be shown.

const valueOf = ({ top, bottom }) => top / bottom;
const mailsOf = (label) => state.mails.filter((mail) => mail.label === label);
const countOf = (word, label) => mailsOf(label).filter((mail) => mail.has[word]).length;
const isKnown = (word) => state.mails.some((mail) => mail.has[word]);

const prior = (label) => ({ top: mailsOf(label).length, bottom: state.mails.length });

/** P(the word is present, or absent | label), with `alpha` imagined mails of either sort. */
function likelihood(word, label, { present = true, alpha = 0 } = {}) {
  const size = mailsOf(label).length;
  const count = countOf(word, label);
  return { top: (present ? count : size - count) + alpha, bottom: size + 2 * alpha };
}

/** Each label's share of the two products, or null when both are zero. */
function posteriors(products) {
  const total = products[0] + products[1];
  return total > 0 ? products.map((product) => product / total) : null;
}

/** The label with the larger share, or null for a tie, which rounding must not break. */
const winner = (shares) => (Math.abs(shares[0] - shares[1]) < 1e-12 ? null : Number(shares[1] > shares[0]));

/** The prior and then each word, as steps that hold both labels' factors and their products so far. */
function stepsFor(has, alpha) {
  // As in the library, a word that no mail holds is not part of the model.
  const wordSteps = WORDS.filter(isKnown).map((word) => ({
    word,
    present: has[word],
    factors: LABELS.map((label) => likelihood(word, label, { present: has[word], alpha })),
  }));
  let products = [1, 1];
  return [{ word: null, factors: LABELS.map(prior) }, ...wordSteps].map((step) => {
    products = LABELS.map((label) => products[label] * valueOf(step.factors[label]));
    return { ...step, products };
  });
}
