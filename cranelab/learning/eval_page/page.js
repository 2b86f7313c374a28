// Draws precision against recall for each condition, and both against the threshold.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const style = getComputedStyle(document.body);
const colour = (name) => style.getPropertyValue(`--${name}`).trim();
const [overall] = data.curves;
const share = { range: [-0.01, 1.02], zeroline: false };
const dashes = ["solid", "dash", "dot", "dashdot", "longdash"]; // one for each round of colours
const mode = (curve) => (curve.recall.length < 40 ? "lines+markers" : "lines");

function draw(id, traces, layout) {
  const common = {
    margin: { l: 52, r: 8, t: 12, b: 44 }, font: { family: style.fontFamily, color: colour("ink") },
    colorway: ["x", "y", "z", "skew", "warm"].map(colour),
  };
  Plotly.newPlot(id, traces, { ...common, ...layout }, { responsive: true, displayModeBar: false });
}

function drawCurves(id, curves, marks) {
  const lines = curves.map((curve, index) => ({
    name: curve.name, x: curve.recall, y: curve.precision, customdata: curve.thresholds,
    mode: mode(curve), marker: { size: 4 },
    line: index
      ? { width: 1.2, dash: dashes[Math.floor((index - 1) / 5)] }
      : { width: 3, color: colour("ink") },
    hovertemplate: "threshold %{customdata:.3f}<br>recall %{x:.3f}<br>precision %{y:.3f}",
  }));
  draw(id, [...lines, ...marks], {
    xaxis: { ...share, title: { text: "recall" } }, yaxis: { ...share, title: { text: "precision" } },
  });
}

drawCurves("precision-recall", data.curves, [{
  name: "model's threshold", x: [data.at_threshold.recall], y: [data.at_threshold.precision],
  mode: "markers", marker: { size: 11, color: colour("bad") },
}]);
if (data.paper_curves.length) drawCurves("paper-curve", data.paper_curves, []);

draw("by-threshold", [["precision", "precision", "x"], ["recall", "recall", "y"], ["F1", "f1", "ink"]].map(
  ([name, key, ink]) => ({
    name, x: overall.thresholds, y: overall[key], mode: mode(overall), marker: { size: 4 },
    line: { color: colour(ink), shape: "hv" },
  }),
), {
  xaxis: { title: { text: "threshold" }, zeroline: false }, yaxis: share, hovermode: "x unified",
  shapes: [{
    type: "line", yref: "paper", y0: 0, y1: 1, x0: data.threshold, x1: data.threshold,
    line: { width: 1.5, color: colour("bad"), dash: "dash" },
  }],
});
