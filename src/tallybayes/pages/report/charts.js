"use strict";

const PLOT = { width: 360, height: 230, left: 42, right: 16, top: 10, bottom: 42 };

/** About four round numbers that span the values. */
function roundTicks(low, high, least = 1e-9) {
  const rough = Math.max(high - low, least) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough * 0.999);
  const first = Math.floor(low / step + 1e-9);
  return Array.from({ length: Math.max(Math.ceil(high / step - 1e-9) - first, 1) + 1 }, (_, at) => (first + at) * step);
}

const shareAxis = (title, ticks = [0, 0.25, 0.5, 0.75, 1]) => ({ title, ticks, shown: (share) => percent(share, 0) });

/** An axis for shares that shows at least eight points, so that noise doesn't look like a trend. */
function scoreAxis(scores) {
  const high = largest(scores);
  const low = -largest(scores.map((score) => -score));
  const spare = Math.max(0.08 - (high - low), 0) / 2;
  const top = Math.min(high + spare, 1);
  return shareAxis(null, roundTicks(Math.max(Math.min(low, top - 0.08), 0), top));
}

/** Axes are { ticks, shown, title?, log?, range? }. Returns the drawing, with its scales `x` and `y`. */
function plot(label, across, up, size = {}) {
  const { width, height, left, right, top, bottom } = { ...PLOT, ...size };
  function scale(axis, start, end) {
    const warp = axis.log ? Math.log : Number;
    const [low, high] = (axis.range ?? [axis.ticks[0], axis.ticks.at(-1)]).map(warp);
    return (value) => +(start + ((end - start) * (warp(value) - low)) / (high - low || 1)).toFixed(1);
  }
  const x = scale(across, left, width - right);
  const y = scale(up, height - bottom, top);
  const drawing = svg("svg", { class: "plot", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    up.ticks.map((tick) => [
      svg("path", { class: Math.abs(tick) < 1e-12 ? "axis" : "grid", d: `M${left} ${y(tick)}H${width - right}` }),
      svg("text", { x: left - 7, y: y(tick) + 4, "text-anchor": "end" }, up.shown(tick)),
    ]),
    across.ticks.map((tick) => svg("text", { x: x(tick), y: height - bottom + 17, "text-anchor": "middle" }, across.shown(tick))),
    across.title && svg("text", { class: "title", x: (left + width - right) / 2, y: height - 4, "text-anchor": "middle" }, across.title));
  const path = (points) => `M${points.map(([a, b]) => `${x(a)} ${y(b)}`).join("L")}`;
  return {
    drawing, x, y,
    line: (points, tone) => drawing.appendChild(svg("path", { class: `line ${tone}`, d: path(points) })),
    area: (points, tone) => drawing.appendChild(svg("path", { class: `area ${tone}`, d: `${path(points)}Z` })),
    dot: ([a, b], tone, hint, r = 3.5) => drawing.appendChild(svg("circle", { class: `dot ${tone}`, cx: x(a), cy: y(b), r }, svg("title", {}, hint))),
    column: (from, to, value, tone, hint) => drawing.appendChild(svg("rect", {
      class: `column ${tone}`, x: x(from), width: Math.max(x(to) - x(from), 0.4), y: Math.min(y(0), y(value)), height: Math.abs(y(0) - y(value)),
    }, svg("title", {}, hint))),
  };
}

function legend(...entries) {
  return el("p", { class: "legend" }, entries.filter(Boolean).map(([tone, text]) => el("span", {}, el("i", { class: tone }), text)));
}
