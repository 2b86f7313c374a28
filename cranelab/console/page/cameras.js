// The cameras' pictures with what was found in them, and the zones and the route on the ground.

import { COLOURS, STALE_S, find, make, trace, write } from "./parts.js";

function decoded(jpeg) {
  const text = atob(jpeg);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return createImageBitmap(new Blob([bytes]));
}

class Tile {
  takenAt = -Infinity; // on the browser's clock, in seconds
  lines = [];
  sketch = [];

  constructor(name, { size_px: size, zone }, onClick) {
    Object.assign(this, { name, size });
    this.canvas = make("canvas", { width: size[0] / 2, height: size[1] / 2 });
    this.health = make("span", {}, "no frame yet");
    const enlarge = make("button", { title: "Larger, or smaller again" }, "⤢");
    const caption = make("figcaption", {}, make("strong", {}, name), this.health, enlarge);
    this.figure = make("figure", { className: `panel ${zone ? "zone" : ""}` }, caption, this.canvas);
    this.figure.dataset.camera = name;
    enlarge.onclick = () => {
      find("#cameras").classList.toggle("large", this.figure.classList.toggle("large"));
      if (this.picture) this.picture.captured_s = -1; // so that it is sent again, at its new size
    };
    this.canvas.onclick = (event) => {
      const pixel = zone && this.pixelAt(event);
      if (pixel) onClick(this, pixel);
    };
  }

  pixelAt({ offsetX, offsetY }) {
    const shown = [this.canvas.clientWidth, this.canvas.clientHeight];
    const scale = Math.min(shown[0] / this.size[0], shown[1] / this.size[1]);
    const pixel = [offsetX, offsetY].map((at, axis) => (at - shown[axis] / 2) / scale + this.size[axis] / 2);
    return pixel.every((at, axis) => at >= 0 && at < this.size[axis]) ? pixel : null;
  }

  take(picture, askedAt) {
    const had = this.lines;
    this.lines = picture.lines ?? had;
    if (!picture.health && picture.lines && JSON.stringify(had) !== JSON.stringify(this.lines)) this.draw();
    if (picture.health) {
      this.image?.close();
      Object.assign(this, { picture, image: picture.image });
      if (this.image && this.image.width !== this.canvas.width) {
        Object.assign(this.canvas, { width: this.image.width, height: this.image.height });
      }
      this.draw();
      if (this.image) this.canvas.dispatchEvent(new Event("picture", { bubbles: true }));
    }
    this.takenAt = askedAt - picture.age_s;
  }

  showSketch(points) {
    this.sketch = points;
    this.draw();
  }

  draw() {
    if (!this.picture) return;
    const { holes, target, people } = this.picture;
    const pen = this.canvas.getContext("2d", { alpha: false });
    const scale = this.canvas.width / this.size[0];
    pen.setTransform(scale, 0, 0, scale, 0, 0);
    pen.lineWidth = 1.5 / scale;
    pen.fillStyle = "#000";
    if (this.image) pen.drawImage(this.image, 0, 0, ...this.size);
    else pen.fillRect(0, 0, ...this.size);
    for (const { kind, pixels } of [...this.lines, { kind: "draft", pixels: this.sketch }]) {
      pen.setLineDash(kind === "route" ? [6 / scale, 4 / scale] : []);
      pen.strokeStyle = COLOURS[kind];
      trace(pen, pixels);
      pen.stroke();
    }
    const gap = 2 / scale;
    const marks = [[holes, "hole"], [target ? [target] : [], "target"], [people, "danger"], [this.sketch, "draft"]];
    for (const [boxes, kind] of marks) {
      pen.strokeStyle = COLOURS[kind];
      for (const [x, y, width = 0, height = 0] of boxes) pen.strokeRect(x - gap, y - gap, width + 2 * gap, height + 2 * gap);
    }
  }

  age(now) {
    const [age, health] = [now - this.takenAt, this.picture?.health];
    this.canvas.classList.toggle("stale", age > STALE_S || health === "frozen");
    this.health.classList.toggle("trouble", Boolean(health) && (age > STALE_S || health !== "ok"));
    // A fresh picture's age is written only as it comes, since each change costs a repaint.
    if (!health || (age < STALE_S && this.aged === this.picture)) return;
    this.aged = this.picture;
    const state = health === "ok" ? (this.image ? "" : "no picture · ") : `${health} · `;
    const old = age < 1 ? `${10 * Math.round(100 * age)} ms` : `${age.toFixed(0)} s old`;
    write(this.health, state + (this.picture.preview ? "preview" : old));
  }
}

export class Cameras {
  tiles = new Map();

  constructor(onClick) {
    this.onClick = onClick;
  }

  setUp({ cameras }) {
    this.tiles = new Map(Object.entries(cameras).map(([name, config]) => [name, new Tile(name, config, this.onClick)]));
    find("#cameras").replaceChildren(...[...this.tiles.values()].map((tile) => tile.figure));
    find("#cameras").className = this.tiles.size > 2 ? "" : "few";
  }

  // The capture time of each picture that it has, and how wide it shows them.
  get had() {
    const tiles = [...this.tiles.values()];
    const times = tiles.filter((tile) => tile.picture).map((tile) => [tile.name, tile.picture.captured_s]);
    const widths = tiles.map(({ canvas, size }) => Math.min(canvas.clientWidth, canvas.clientHeight * size[0] / size[1]));
    return { ...Object.fromEntries(times), width: Math.round(devicePixelRatio * Math.max(0, ...widths)) };
  }

  async decode(pictures) {
    const sent = Object.values(pictures).filter((picture) => picture.jpeg);
    await Promise.all(sent.map(async (picture) => (picture.image = await decoded(picture.jpeg))));
  }

  take(pictures, askedAt) {
    for (const [name, picture] of Object.entries(pictures)) this.tiles.get(name).take(picture, askedAt);
  }

  age(now) {
    for (const tile of this.tiles.values()) tile.age(now);
  }
}
