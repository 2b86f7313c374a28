// Draws the plots on one shared time axis, and ties a cursor on them to the video.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const panels = [...document.querySelectorAll(".plot")];
const video = document.querySelector("video");
const style = getComputedStyle(document.body);
const colour = (name) => style.getPropertyValue(`--${name}`).trim();
const wholeRun = [0, Math.max(data.duration_s, 0.1)];
let shown = wholeRun;
const margin = { l: 48, r: 8, t: 40, b: 24 }; // room on top for two rows of legend
const font = { size: 10, color: colour("quiet") };
const LETTER_PX = 6.5;
const MAX_LETTERS = 26; // of a change's label; hovering shows the rest
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;"); // plotly reads markup
const pixelsPerSecond = (panel) => (panel.clientWidth - margin.l - margin.r) / (shown[1] - shown[0]);

// Those in view that are at least `gap` pixels after the last one kept. Zooming brings out the rest.
function spaced(marks, panel, gap) {
  let last_s = -Infinity;
  return marks.filter(({ time_s }) => {
    const fits = time_s >= shown[0] && time_s <= shown[1] && (time_s - last_s) * pixelsPerSecond(panel) >= gap;
    if (fits) last_s = time_s;
    return fits;
  });
}

function labels(panel) {
  const at = (x, y, text, more) => ({ x, y, text, yref: "paper", showarrow: false, borderpad: 0, font, ...more });
  const phases = data.phases
    .map(({ name, from_s, to_s }) => [name, Math.max(from_s, shown[0]), Math.min(to_s, shown[1])])
    .filter(([name, from_s, to_s]) => (to_s - from_s) * pixelsPerSecond(panel) > LETTER_PX * name.length)
    .map(([name, from_s, to_s]) => at((from_s + to_s) / 2, 0.95, name, { yanchor: "top" }));
  const aborts = spaced(data.aborts.map((abort, index) => ({ ...abort, number: index + 1 })), panel, 15)
    .map(({ time_s, text, number }) => at(time_s, 0, String(number), {
      yanchor: "bottom", bgcolor: colour("bad"), font: { ...font, color: "#fff" }, hovertext: asText(text),
    }));
  const changes = spaced(data.changes, panel, 12).map(({ time_s, text }) =>
    at(time_s, 0.03, asText(text.length > MAX_LETTERS ? `${text.slice(0, MAX_LETTERS - 1)}…` : text), {
      xanchor: "left", yanchor: "bottom", textangle: -90,
      font: { ...font, color: colour("skew") }, hovertext: asText(text),
    }));
  return [...phases, ...aborts, ...changes];
}

function backdrop(plot) {
  const upright = { yref: "paper", y0: 0, y1: 1, layer: "below" };
  const band = (span, fill) => ({
    ...upright, type: "rect", x0: span.from_s, x1: span.to_s, fillcolor: colour(fill), line: { width: 0 },
  });
  const rule = (time_s, stroke, dash) => ({
    ...upright, type: "line", x0: time_s, x1: time_s, line: { width: 1, color: colour(stroke), dash },
  });
  return [
    ...data.phases.flatMap((span) => [{ ...band(span, span.name), opacity: 0.1 }, { ...band(span, span.name), y0: 0.96 }]),
    ...data.faults.map((span) => ({ ...band(span, "bad"), y1: 0.025 })),
    ...data.contacts_s.map((time_s) => rule(time_s, "quiet", "dot")),
    ...data.aborts.map(({ time_s }) => ({ ...rule(time_s, "bad", "solid"), opacity: 0.45 })),
    ...data.changes.map(({ time_s }) => rule(time_s, "skew", "4px,2px")),
    ...Object.entries(plot.levels).map(([text, level]) => ({
      type: "line", xref: "paper", x0: 0, x1: 1, y0: level, y1: level,
      line: { width: 1, color: colour("bad"), dash: "dash" },
      label: { text, textposition: "start", yanchor: "bottom", font: { ...font, color: colour("bad") } },
    })),
  ];
}

// The vertical range that shows what is inside a span of time, with room for the labels.
function fit(plot, [from_s, to_s]) {
  const inside = plot.lines.flatMap(({ points: [times_s, values] }) =>
    values.filter((value, i) => value !== null && times_s[i] >= from_s && times_s[i] <= to_s));
  const values = [...inside, ...Object.values(plot.levels)]
    .map((value) => (plot.logarithmic ? Math.log10(Math.max(value, 0.1)) : Math.min(value, plot.ceiling ?? Infinity)));
  if (!values.length) return [-1, 1];
  const low = Math.min(...values), high = Math.max(...values);
  const span = Math.max(high - low, 0.01);
  return [low - (data.aborts.length ? 0.22 : 0.06) * span, low + 1.22 * span];
}

function draw(panel, plot) {
  const traces = plot.lines.map((line) => ({
    x: line.points[0], y: line.points[1], name: line.label, mode: line.marker ? "markers" : "lines",
    marker: {
      symbol: line.marker ?? "circle", size: line.marker === "circle" ? 6 : 12, color: colour(line.colour), line: { width: 1.5, color: colour(line.colour) },
    },
    line: { color: colour(line.colour), width: line.dashed ? 1.3 : 1.7, dash: line.dashed ? "4px,3px" : "solid" },
    hovertemplate: `%{y:.4~r} ${plot.unit}`,
  }));
  const axis = { gridcolor: "#0000000f", zerolinecolor: "#00000030" };
  const layout = {
    margin: { ...margin, autoexpand: false },
    font: { family: style.fontFamily, size: 11, color: colour("ink") },
    hovermode: "x unified",
    hoverdistance: 5, // px: any further, and a gap in a line would show its last value
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", bgcolor: "#0000", font: { size: 10.5 } },
    xaxis: { ...axis, range: [...wholeRun], ticksuffix: " s", hoverformat: ".2f", zeroline: false },
    yaxis: {
      ...axis, range: fit(plot, wholeRun), fixedrange: true,
      ...(plot.logarithmic ? { type: "log", dtick: 1 } : {}),
    },
    shapes: backdrop(plot),
    annotations: labels(panel),
  };
  const config = { responsive: true, displayModeBar: false, doubleClick: "reset", showTips: false };
  return Plotly.newPlot(panel, traces, layout, config);
}

function shareZoom(source) {
  if (String(source.layout.xaxis.range) === String(shown)) return;
  shown = [...source.layout.xaxis.range];
  panels.forEach((panel, index) => {
    Plotly.relayout(panel, { "xaxis.range": [...shown], "yaxis.range": fit(data.plots[index], shown), annotations: labels(panel) });
  });
  placeCursors();
}

function placeCursors() {
  if (!video) return;
  const time_s = Math.min(video.currentTime * data.speedup, data.duration_s);
  const share = (time_s - shown[0]) / (shown[1] - shown[0]);
  for (const cursor of document.querySelectorAll(".cursor")) {
    cursor.hidden = !(time_s > 0 && share >= 0 && share <= 1);
    cursor.style.left = `calc(${margin.l}px + (100% - ${margin.l + margin.r}px) * ${share})`;
  }
}

function follow() {
  placeCursors();
  if (!video.paused) requestAnimationFrame(follow);
}

function seek(time_s) {
  video.pause();
  video.currentTime = time_s / data.speedup;
}

function tieToVideo() {
  for (const panel of panels) {
    const cursor = panel.appendChild(document.createElement("div"));
    cursor.className = "cursor";
    Object.assign(cursor.style, { top: `${margin.t}px`, bottom: `${margin.b}px` });
    panel.on("plotly_click", (click) => seek(click.points[0].x));
  }
  for (const row of document.querySelectorAll("[data-time-s]")) {
    row.className = "seeks";
    row.addEventListener("click", () => {
      seek(Number(row.dataset.timeS));
      video.scrollIntoView({ block: "nearest", behavior: "smooth" });
    });
  }
  video.addEventListener("play", follow);
  video.addEventListener("seeking", placeCursors);
  placeCursors();
}

Promise.all(panels.map((panel, index) => draw(panel, data.plots[index]))).then(() => {
  if (video) tieToVideo();
  for (const panel of panels) panel.on("plotly_relayout", () => shareZoom(panel));
});
