// The yard from any side: boxes, drawn from the furthest to the nearest. It needs no WebGL.

import { COLOURS, cleared, trace } from "./parts.js";

const SIGNS = [[1, 1], [-1, 1], [-1, -1], [1, -1]];
const LIVERIES = [[64, 88, 112], [104, 78, 70], [70, 100, 96], [92, 98, 108]];
const [TARGET, SPREADER, STEEL, WORKER] = [[52, 150, 205], [244, 188, 48], [150, 165, 180], [255, 122, 40]];
const NEAR_M = 0.5;
const CLICK_PX = 4; // a pointer that moves further is orbiting
const GRID_M = 5;

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const minus = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
const limited = (value, low, high) => Math.min(Math.max(value, low), high);

// A place is x, y, z and a heading.
function placed([x, y, z, heading], [along, across, up]) {
  const [cos, sin] = [Math.cos(heading), Math.sin(heading)];
  return [x + cos * along - sin * across, y + sin * along + cos * across, z + up];
}

export class Yard {
  orbit = { bearing: 0.95, elevation: 0.42, distance: 40 };
  sketch = [];

  constructor(canvas, onClick) {
    this.canvas = canvas;
    let dragged = 0;
    canvas.onpointerdown = (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onclick = ({ offsetX, offsetY }) => {
      const point = dragged <= CLICK_PX && this.groundAt?.(offsetX, offsetY);
      if (point) onClick(this, point);
    };
    canvas.onpointermove = (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      dragged += Math.hypot(event.movementX, event.movementY);
      this.orbit.bearing -= event.movementX / 150;
      this.orbit.elevation = limited(this.orbit.elevation + event.movementY / 200, 0.03, 1.55);
      this.draw();
    };
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.orbit.distance = limited(this.orbit.distance * Math.exp(event.deltaY / 700), 10, 160);
      this.draw();
    }, { passive: false });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  showSketch(points) {
    this.sketch = points;
    this.draw();
  }

  draw(standing = this.standing, moving = this.moving) {
    Object.assign(this, { standing, moving });
    if (!moving?.spreader) return;
    const [pen, width, height] = cleared(this.canvas);
    this.aim(width, height);
    this.drawGround(pen);
    for (const box of this.boxes().sort((a, b) => b.order - a.order)) this.drawBox(pen, box);
    this.drawRigging(pen);
    this.drawMarks(pen);
    this.drawWind(pen, height);
  }

  aim(width, height) {
    const { bearing, elevation, distance } = this.orbit;
    const [cos, sin] = [Math.cos(bearing), Math.sin(bearing)];
    const back = [cos * Math.cos(elevation), sin * Math.cos(elevation), Math.sin(elevation)];
    const right = [-sin, cos, 0];
    const up = [-cos * back[2], -sin * back[2], Math.cos(elevation)];
    const middle = [this.moving.trolley[0], this.moving.trolley[1] + 2, this.standing.top_m + 1.5];
    const focal = 1.25 * Math.min(width, height);
    this.eye = middle.map((value, axis) => value + distance * back[axis]);
    this.project = (point) => {
      const from = minus(point, this.eye);
      const scale = focal / -dot(from, back);
      const isAhead = scale > 0 && scale < focal / NEAR_M;
      return isAhead ? [width / 2 + scale * dot(from, right), height / 2 + 14 - scale * dot(from, up)] : null;
    };
    this.groundAt = (x, y) => {
      const [across, rise] = [(x - width / 2) / focal, (height / 2 + 14 - y) / focal];
      const ray = back.map((value, axis) => across * right[axis] + rise * up[axis] - value);
      return ray[2] < -0.01 ? [0, 1].map((axis) => this.eye[axis] - ray[axis] * this.eye[2] / ray[2]) : null;
    };
  }

  line(pen, points, colour, width = 1) {
    trace(pen, points.map(this.project));
    Object.assign(pen, { strokeStyle: colour, lineWidth: width });
    pen.stroke();
  }

  drawGround(pen) {
    const [x0, y0] = this.moving.trolley.map((value) => GRID_M * Math.round(value / GRID_M));
    for (let at = -25; at <= 25; at += GRID_M) {
      this.line(pen, [-25, 0, 25].map((other) => [x0 + at, y0 + other, 0]), "#222c37");
      this.line(pen, [-25, 0, 25].map((other) => [x0 + other, y0 + at, 0]), "#222c37");
    }
    for (const { kind, polygon_m } of this.moving.zones) {
      this.line(pen, [...polygon_m, polygon_m[0]].map(([x, y]) => [x, y, 0]), COLOURS[kind], 1.5);
      pen.fillStyle = `${COLOURS[kind]}14`;
      pen.fill();
    }
    for (const [x, y] of this.moving.tracked) {
      const ring = Array.from({ length: 17 }, (_, step) => placed([x, y, 0, step * Math.PI / 8], [0.8, 0, 0]));
      this.line(pen, ring, "#fff", 1.5);
    }
  }

  // Over the boxes, so that no stack hides them.
  drawMarks(pen) {
    const { zones, route_m: route } = this.moving;
    const onGround = (points) => points.map(([x, y]) => [x, y, 0]);
    const middle = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
    const label = (text, points, colour) => {
      const at = this.project([...middle(points), 0]);
      Object.assign(pen, { font: "11px sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: colour });
      if (at) pen.fillText(text, ...at);
    };
    pen.setLineDash([6, 4]);
    this.line(pen, onGround(route), COLOURS.route, 1.5);
    pen.setLineDash([]);
    if (route.length) label("worker's route", route.slice(0, 2), COLOURS.route);
    for (const { name, kind, polygon_m } of zones) if (name) label(name, polygon_m, COLOURS[kind]);
    this.line(pen, onGround(this.sketch), COLOURS.draft, 1.5);
    for (const at of onGround(this.sketch).map(this.project)) if (at) pen.strokeRect(at[0] - 2, at[1] - 2, 4, 4);
  }

  boxes() {
    const { standing, moving } = this;
    const [halfX, halfY, tall] = standing.container_m;
    const box = (place, centre, half, colour) => {
      const from = minus(placed(place, centre), this.eye);
      return { place, centre, half, colour, order: Math.hypot(...from) };
    };
    const container = (place, colour) => box(place, [0, 0, -tall / 2], [halfX, halfY, tall / 2], colour);
    const spreader = standing.spreader.map(([centre, half]) => box(moving.spreader, centre, half, SPREADER));
    // Seen from above, nothing in the block can hide what hangs over it.
    for (const part of spreader) part.order -= 1000 * (this.eye[2] > moving.spreader[2]) + 20 * part.centre[2];
    return [
      ...standing.containers.map((place, index) => container(place, LIVERIES[(index * index + (index >> 2)) % 4])),
      container(moving.target, TARGET),
      ...(moving.workers ?? []).flatMap((feet) => [
        box([...feet, 0], [0, 0, 0.72], [0.22, 0.22, 0.72], WORKER),
        box([...feet, 0], [0, 0, 1.62], [0.14, 0.14, 0.14], [255, 255, 255]),
      ]),
      ...standing.poles.map(([x, y, z]) => box([x, y, 0, 0], [0, 0, z / 2], [0.07, 0.07, z / 2], STEEL)),
      ...spreader,
    ];
  }

  drawBox(pen, { place, centre, half, colour }, opacity = 1) {
    const corner = (signs) => placed(place, centre.map((value, axis) => value + signs[axis] * half[axis]));
    for (const axis of [0, 1, 2]) {
      for (const side of [-1, 1]) {
        const normal = placed([0, 0, 0, place[3]], [0, 1, 2].map((other) => side * (other === axis)));
        const corners = SIGNS.map((signs) => corner(signs.toSpliced(axis, 0, side)));
        if (dot(normal, minus(this.eye, corners[0])) <= 0) continue;
        const shade = 0.68 + 0.32 * dot(normal, [0.45, 0.1, 1]);
        trace(pen, corners.map(this.project));
        pen.closePath();
        pen.fillStyle = `rgb(${colour.map((channel) => Math.round(channel * shade))}, ${opacity})`;
        pen.fill();
        Object.assign(pen, { strokeStyle: `rgb(8, 12, 16, ${opacity / 2})`, lineWidth: 1 });
        pen.stroke();
      }
    }
  }

  drawRigging(pen) {
    const { trolley, spreader } = this.moving;
    const [halfX, halfY, sheaveHeight] = this.standing.sheaves_m;
    for (const [x, y] of SIGNS) {
      const ends = [placed(spreader, [x * halfX, y * halfY, sheaveHeight]), placed(trolley, [x * halfX, y * halfY, 0])];
      this.line(pen, ends, "#b8c4d0");
    }
    for (const [centre, half] of this.standing.gantry) {
      this.drawBox(pen, { place: [0, trolley[1], 0, 0], centre, half, colour: STEEL }, 0.14);
    }
    this.drawBox(pen, { place: trolley, centre: [0, 0, 0.4], half: [halfX + 0.5, halfY + 1.1, 0.4], colour: STEEL });
  }

  drawWind(pen, height) {
    const { bearing, elevation } = this.orbit;
    const onScreen = ([x, y], length) => [
      44 + length * (y * Math.cos(bearing) - x * Math.sin(bearing)),
      height - 38 + length * Math.sin(elevation) * (x * Math.cos(bearing) + y * Math.sin(bearing)),
    ];
    const arrows = [["x", [1, 0], 24, COLOURS.x], ["y", [0, 1], 24, COLOURS.y]];
    const wind = this.moving.wind_mps ?? [0, 0];
    if (Math.hypot(...wind) > 0.5) arrows.push(["wind", wind, 30 / Math.hypot(...wind), "#e3e9ef"]);
    Object.assign(pen, { font: "11px sans-serif", textAlign: "center", textBaseline: "middle", lineWidth: 1.5 });
    for (const [name, toward, length, colour] of arrows) {
      Object.assign(pen, { strokeStyle: colour, fillStyle: colour });
      trace(pen, [onScreen(toward, 0), onScreen(toward, length)]);
      pen.stroke();
      pen.fillText(name, ...onScreen(toward, 1.45 * length));
    }
  }
}
