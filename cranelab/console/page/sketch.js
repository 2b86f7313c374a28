// Points that are clicked on the ground in one view, and the zone or the route that they become.

import { act, find, hush, make, write } from "./parts.js";

const MIN_POINTS = { zone: 3, route: 2 };

export class Sketch {
  view = null; // a camera's tile, or the yard
  points = [];

  constructor() {
    find("#sketch-cancel").onclick = () => {
      hush();
      this.clear();
    };
    for (const button of document.querySelectorAll("[data-makes]")) {
      button.onclick = async () => {
        const request = { do: button.dataset.makes, kind: button.dataset.zone, camera: this.view.name, points: this.points };
        if (await act(request)) this.clear();
      };
    }
  }

  setUp({ guarded, rig }) {
    find("#sketch").hidden = Boolean(rig) && !guarded;
    find("#zoning").hidden = !guarded;
    const then = rig ? "A zone is a draft for the saved scenario." : "A new zone starts the run again.";
    write(find("#sketch-hint"), `Click points on the ground, in the yard${guarded ? ` or a zone camera. ${then}` : "."}`);
    this.clear();
  }

  add(view, point) {
    hush();
    this.set(view, [...(view === this.view ? this.points : []), point]);
  }

  clear() {
    this.set(null, []);
  }

  set(view, points) {
    this.view?.showSketch([]);
    Object.assign(this, { view, points });
    view?.showSketch(points);
    for (const button of document.querySelectorAll("[data-makes]")) button.disabled = points.length < MIN_POINTS[button.dataset.makes];
    find("#sketch-cancel").disabled = !points.length;
  }

  listZones(zones, isRig) {
    const fixed = zones.filter((zone) => zone.name);
    if (JSON.stringify(fixed) === this.listed) return;
    this.listed = JSON.stringify(fixed);
    find("#zones").replaceChildren(...fixed.map(({ name, kind }, index) => {
      const remove = make("button", { ariaLabel: `Remove ${name}`, hidden: isRig && kind !== "draft" }, "Remove");
      remove.onclick = () => act({ do: "remove_zone", index });
      return make("li", {}, `${name}: ${kind}`, remove);
    }));
  }
}
