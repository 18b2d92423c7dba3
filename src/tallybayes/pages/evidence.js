"use strict";

/** Drawing an explanation. A piece is { text, weight, spans, chinese? }, as in `Explanation.to_dict()`. */
const evidence = (() => {
  const { el, say } = kit;
  const tone = (weight) => (weight > 0 ? "for" : "against");
  const strongest = (pieces) => pieces.reduce((most, piece) => Math.max(most, Math.abs(piece.weight)), 1e-9);
  const signed = (weight) => `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(2)}`;

  /** A paragraph of `text` with its pieces shaded by weight. Pieces of no weight are marked as never seen. */
  function highlight(text, pieces) {
    const letters = Array.from(text); // spans count code points, and JavaScript's strings don't
    const most = strongest(pieces);
    const places = pieces.flatMap((piece) => piece.spans.map(([start, end]) => ({ start, end, piece })));
    const parts = [];
    let at = 0;
    for (const { start, end, piece } of places.sort((one, other) => one.start - other.start)) {
      if (start < at || start >= letters.length) continue;
      const inside = letters.slice(start, end).join("");
      const style = { "--strength": (Math.abs(piece.weight) / most).toFixed(2) };
      parts.push(
        letters.slice(at, start).join(""),
        piece.weight
          ? el("mark", { class: tone(piece.weight), style, title: signed(piece.weight) }, inside)
          : el("span", { class: "unseen", title: say("never seen", "从未见过") }, inside),
      );
      at = end;
    }
    return el("p", { class: "highlighted", dir: "auto" }, parts, letters.slice(at).join(""));
  }

  /** Bars for the first `count` pieces, then lines for the rest and the baseline, which all add up to `total`. */
  function bars(pieces, baseline, { count = 8, total } = {}) {
    const sum = (some) => some.reduce((soFar, piece) => soFar + piece.weight, 0);
    const lines = pieces.slice(0, count).map((piece) => ({ ...piece, text: say(piece.text, piece.chinese ?? piece.text) }));
    const rest = (total ?? baseline + sum(pieces)) - baseline - sum(lines);
    if (Math.abs(rest) >= 0.005) lines.push({ text: say("all the rest", "其余各项"), weight: rest, aside: true });
    lines.push({ text: say("baseline", "基准"), weight: baseline, aside: true });
    const most = strongest(pieces.length ? pieces : lines); // in a long text, the rest would dwarf every piece
    const line = ({ text, weight, aside }) =>
      el("li", { class: aside && "aside" },
        el("bdi", { title: text }, text),
        el("span", { class: `pull ${tone(weight)}`, style: { "--share": Math.min(Math.abs(weight) / most, 1) } }),
        el("span", { class: tone(weight) }, signed(weight)));
    return el("ul", { class: "reasons" }, lines.map(line));
  }

  return { highlight, bars, signed };
})();
