// Strip charts of the last half minute.

import { COLOURS, cleared, make, trace } from "./parts.js";

const SPAN_S = 30;
const [LEFT, RIGHT, TOP, BOTTOM] = [42, 8, 6, 18];
// Each has its first column in a sample, and the least range that it zooms to.
const CHARTS = [
  { title: "Estimated error, mm", lines: ["x", "y", "skew"], column: 1, least: 50, band: 25 },
  { title: "Sway, mm", lines: ["x", "y", "skew"], column: 4, least: 50 },
  { title: "Commands, m/s", lines: ["x", "y", "skew", "hoist"], column: 7, least: 0.1 },
];

function rounded(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  return decade * [1, 2, 4, 6, 10].find((step) => step * decade >= value);
}

export class Plots {
  samples = [];

  constructor(holder) {
    this.canvases = CHARTS.map(({ title, lines }) => {
      const keys = lines.map((name) => {
        const key = make("span", { title: name === "skew" ? "At a twistlock" : "" }, name);
        key.style.color = COLOURS[name];
        return key;
      });
      const canvas = make("canvas", { className: "live" });
      holder.append(make("figure", { className: "panel" }, make("figcaption", {}, make("strong", {}, title), ...keys), canvas));
      return canvas;
    });
    new ResizeObserver(() => this.draw()).observe(holder);
  }

  add(samples) {
    const since = (samples.at(-1)?.[0] ?? -Infinity) - SPAN_S;
    this.samples = [...this.samples.filter(([time]) => time >= since), ...samples];
  }

  draw() {
    CHARTS.forEach((chart, index) => this.drawOne(this.canvases[index], chart));
  }

  drawOne(canvas, { lines, column, least, band }) {
    const [pen, width, height] = cleared(canvas);
    const end = Math.max(this.samples.at(-1)?.[0] ?? 0, SPAN_S);
    // The last few seconds set the scale, so that the millimetres of a landing can be read.
    const recent = this.samples.slice(-400).flatMap((sample) => sample.slice(column, column + lines.length));
    const most = rounded(Math.max(least, ...recent.map(Math.abs)));
    const across = (time) => width - RIGHT - (end - time) / SPAN_S * (width - LEFT - RIGHT);
    const down = (value) => TOP + (1 - value / most) / 2 * (height - TOP - BOTTOM);
    if (band) {
      pen.fillStyle = "#3fc38022";
      pen.fillRect(LEFT, down(band), width - LEFT - RIGHT, down(-band) - down(band));
    }
    Object.assign(pen, { font: "10px sans-serif", fillStyle: COLOURS.quiet, strokeStyle: COLOURS.rule, lineWidth: 1 });
    Object.assign(pen, { textAlign: "right", textBaseline: "middle" });
    for (const value of [-most, -most / 2, 0, most / 2, most]) {
      trace(pen, [[LEFT, down(value)], [width - RIGHT, down(value)]]);
      pen.stroke();
      pen.fillText(Number(value.toPrecision(3)), LEFT - 5, down(value));
    }
    for (let time = 5 * Math.ceil((end - SPAN_S) / 5); time <= end; time += 5) {
      pen.fillText(`${time} s`, across(time) + 6, height - 8);
    }
    pen.save();
    pen.beginPath();
    pen.rect(LEFT, TOP, width - LEFT - RIGHT, height - TOP - BOTTOM);
    pen.clip();
    // Every fourth tick is still more than a point for each pixel.
    const thinned = this.samples.filter(([time]) => Math.round(50 * time) % 4 === 0);
    lines.forEach((name, offset) => {
      const point = (sample) => (sample[column + offset] === null ? null : [across(sample[0]), down(sample[column + offset])]);
      trace(pen, thinned.map(point));
      Object.assign(pen, { strokeStyle: COLOURS[name], lineWidth: 1 });
      pen.stroke();
    });
    pen.restore();
  }
}
