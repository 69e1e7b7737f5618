const GRID = 999;
const SERIES_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

// Pairs of a place on the grid and its label.
function ticks({ low, high, levels }) {
  const place = (value) => ((value - low) / (high - low)) * GRID;
  if (levels.length) {
    const stride = Math.ceil(levels.length / 8);
    const room = Math.floor((50 * stride) / levels.length);
    return levels.map((name, k) => [place(k), shortened(name, room)]).filter((_, k) => k % stride === 0);
  }
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= 6.001);
  const format = new Intl.NumberFormat("en", {
    notation: step < 1e-4 || step > 1e13 ? "scientific" : step >= 1e4 ? "compact" : "standard",
    maximumSignificantDigits: 12,
    useGrouping: false,
  });
  return Array.from({ length: 7 }, (_, k) => (Math.ceil(low / step) + k) * step)
    .filter((value) => value <= high)
    .map((value) => [place(value), format.format(value)]);
}

function plotCaption(plot, parent, child, others) {
  const adjusted = others.length ? `, adjusted for ${others.join(", ")},` : "";
  const fit = plot.x.levels.length ? "Bars: the fit at each level" : "Line: the fit";
  const dots = plot.shares.length ? "means of groups of rows" : `${plot.dotX.length} rows`;
  const subject = plot.shares.length ? `Share of ${child}` : plot.ranked ? `Level of ${child}, counted from 0` : child;
  return `${subject}${adjusted} against ${parent}. Dots: ${dots}. ${fit}, on ${plot.rows.toLocaleString("en")} rows.`;
}

function plotFigure(plot, parent, child, others) {
  const [left, right, top, bottom] = [56, 362, 6, 204];
  const x = (place) => left + (place / GRID) * (right - left);
  const y = (place) => bottom - (place / GRID) * (bottom - top);
  const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  const caption = plotCaption(plot, parent, child, others);
  const canvas = svg("svg", { viewBox: "0 0 370 242", role: "img", "aria-label": caption });
  for (const [place, text] of ticks(plot.y)) {
    canvas.append(
      svg("path", { d: `M${left} ${y(place)}H${right}`, stroke: "#e8ebef" }),
      label(text, { x: left - 5, y: y(place) + 4, "text-anchor": "end" }),
    );
  }
  canvas.append(
    ...ticks(plot.x).map(([place, text]) => label(text, { x: x(place), y: bottom + 15 })),
    svg("path", { d: `M${left} ${top}V${bottom}H${right}`, stroke: "#8a94a1", fill: "none" }),
    label(shortened(parent, 46), { x: (left + right) / 2, y: 237, "font-weight": 600 }),
    label(shortened(child, 30), { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`, "font-weight": 600 }),
  );

  const areMeans = plot.shares.length > 0;
  const band = plot.x.levels.length ? (0.6 * (right - left)) / plot.x.levels.length : 0;
  // Steps of the golden ratio spread a level's dots evenly, and alike on every visit.
  const jitter = (k) => (areMeans ? 0 : band * (((k * 0.618034) % 1) - 0.5));
  plot.dotY.forEach((heights, series) => {
    const colour = SERIES_COLOURS[series];
    const dots = heights.map((height, k) =>
      svg("circle", { cx: x(plot.dotX[k]) + jitter(k), cy: y(height), r: areMeans ? 3 : 2 }));
    const fit = plot.fitY[series].map((height, k) =>
      band ? `M${x(plot.fitX[k]) - band / 2} ${y(height)}h${band}` : `${k ? "L" : "M"}${x(plot.fitX[k])} ${y(height)}`);
    canvas.append(
      svg("g", { fill: colour, "fill-opacity": areMeans ? 0.8 : 0.35 }, ...dots),
      svg("path", { class: "fit", d: fit.join(""), fill: "none", stroke: areMeans ? colour : "#111827", "stroke-width": 2 }),
    );
  });

  const keys = plot.shares.map((level, series) => {
    const dot = html("span", {}, "● ");
    dot.style.color = SERIES_COLOURS[series];
    return html("span", {}, dot, `${level} `);
  });
  return html("figure", {}, canvas, html("figcaption", { class: "quiet" }, html("div", {}, ...keys), caption));
}
