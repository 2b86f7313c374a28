// The cameras' pictures with what was found in them, and the zone that is being clicked.

import { COLOURS, STALE_S, act, find, make, trace, write } from "./parts.js";

const WIDEST_PX = 640;

class Tile {
  takenAt = -Infinity; // on the browser's clock, in seconds

  constructor(name, { size_px: size, zone }, onClick) {
    Object.assign(this, { name, size, scale: Math.min(WIDEST_PX / size[0], 1) });
    this.canvas = make("canvas", { width: size[0] * this.scale, height: size[1] * this.scale });
    this.health = make("span", {}, "no frame yet");
    const enlarge = make("button", { title: "Larger, or smaller again" }, "⤢");
    const caption = make("figcaption", {}, make("strong", {}, name), this.health, enlarge);
    this.figure = make("figure", { className: `panel ${zone ? "zone" : ""}` }, caption, this.canvas);
    this.figure.dataset.camera = name;
    enlarge.onclick = () => find("#cameras").classList.toggle("large", this.figure.classList.toggle("large"));
    if (zone) this.canvas.onclick = (event) => onClick(this, this.pixelAt(event));
  }

  pixelAt({ offsetX, offsetY }) {
    const shown = [this.canvas.clientWidth, this.canvas.clientHeight];
    const scale = Math.min(shown[0] / this.size[0], shown[1] / this.size[1]);
    const pixel = [offsetX, offsetY].map((at, axis) => (at - shown[axis] / 2) / scale + this.size[axis] / 2);
    return pixel.every((at, axis) => at >= 0 && at < this.size[axis]) ? pixel : null;
  }

  async take(picture, askedAt) {
    if (picture.health) {
      const image = picture.jpeg && Object.assign(new Image(), { src: `data:image/jpeg;base64,${picture.jpeg}` });
      await image?.decode();
      Object.assign(this, { picture, image });
      this.draw();
      if (image) this.canvas.dispatchEvent(new Event("picture", { bubbles: true }));
    }
    this.takenAt = askedAt - picture.age_s;
  }

  draw(corners = this.corners ?? []) {
    this.corners = corners;
    if (!this.picture) return;
    const { holes, target, people, zones } = this.picture;
    const pen = this.canvas.getContext("2d", { alpha: false });
    pen.setTransform(this.scale, 0, 0, this.scale, 0, 0);
    pen.lineWidth = 2.5 / this.scale;
    pen.fillStyle = "#000";
    if (this.image) pen.drawImage(this.image, 0, 0, ...this.size);
    else pen.fillRect(0, 0, ...this.size);
    for (const { kind, pixels } of [...zones, { kind: "draft", pixels: [...corners, corners[0]] }]) {
      pen.strokeStyle = COLOURS[kind];
      trace(pen, pixels);
      pen.stroke();
    }
    const gap = 3 / this.scale;
    const marks = [[holes, "hole"], [target ? [target] : [], "target"], [people, "danger"], [corners, "draft"]];
    for (const [boxes, kind] of marks) {
      pen.strokeStyle = COLOURS[kind];
      for (const [x, y, width = 0, height = 0] of boxes) pen.strokeRect(x - gap, y - gap, width + 2 * gap, height + 2 * gap);
    }
  }

  age(now) {
    const [age, health] = [now - this.takenAt, this.picture?.health];
    this.canvas.classList.toggle("stale", age > STALE_S || health === "frozen");
    this.health.classList.toggle("trouble", Boolean(health) && (age > STALE_S || health !== "ok"));
    if (!health) return;
    const state = health === "ok" ? (this.image ? "" : "no picture · ") : `${health} · `;
    write(this.health, state + (age < 1 ? `${10 * Math.round(100 * age)} ms` : `${age.toFixed(0)} s old`));
  }
}

export class Cameras {
  tiles = new Map();

  constructor() {
    find("#zone-cancel").onclick = () => this.sketch(null, []);
    for (const button of document.querySelectorAll("[data-zone]")) {
      button.onclick = async () => {
        const request = { do: "zone", name: this.sketched.name, pixels: this.corners, kind: button.dataset.zone };
        if (await act(request)) this.sketch(null, []);
      };
    }
  }

  setUp({ cameras, rig }) {
    const onClick = (tile, pixel) => pixel && this.sketch(tile, [...(tile === this.sketched ? this.corners : []), pixel]);
    this.tiles = new Map(Object.entries(cameras).map(([name, keys]) => [name, new Tile(name, keys, onClick)]));
    find("#cameras").replaceChildren(...[...this.tiles.values()].map((tile) => tile.figure));
    find("#cameras").className = this.tiles.size > 2 ? "" : "few";
    find("#zoning").hidden = !Object.values(cameras).some((keys) => keys.zone);
    const then = rig ? "It is a draft for the saved scenario." : "The run then starts again.";
    write(find("#zone-hint"), `Click its corners on the ground in a zone camera, and choose its kind. ${then}`);
    this.sketch(null, []);
  }

  sketch(sketched, corners) {
    Object.assign(this, { sketched, corners });
    for (const tile of this.tiles.values()) tile.draw(tile === sketched ? corners : []);
    for (const button of document.querySelectorAll("[data-zone]")) button.disabled = corners.length < 3;
    find("#zone-cancel").disabled = !corners.length;
  }

  // The capture time of each picture that it has.
  get had() {
    const shown = [...this.tiles.values()].filter((tile) => tile.picture);
    return Object.fromEntries(shown.map((tile) => [tile.name, tile.picture.captured_s]));
  }

  take(pictures, askedAt) {
    return Promise.all(Object.entries(pictures).map(([name, picture]) => this.tiles.get(name).take(picture, askedAt)));
  }

  age(now) {
    for (const tile of this.tiles.values()) tile.age(now);
  }
}
