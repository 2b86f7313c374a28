// The buttons and sliders. Each only sends a request.

import { act, clock, find, make, write } from "./parts.js";

const KICK_MPS = 0.4;
const SLIDE_EVERY_MS = 100;
const JOG_EVERY_MS = 300; // a jog lapses after 500 ms, so a page that dies stops the crane
const LIGHTS = ["day", "dusk", "night"];
const FAULTS = {
  "Cover the spreader's cameras, 3 s": { kind: "camera_cover", for_s: 3 },
  "Freeze the spreader's cameras, 3 s": { kind: "camera_freeze", for_s: 3 },
  "Drop one camera's frames, 3 s": { kind: "camera_drop", camera: "spreader-a", for_s: 3 },
  "Delay the frames by 400 ms, 10 s": { kind: "camera_late", by_ms: 400, for_s: 10 },
  "Knock a camera by 3°": { kind: "camera_knock", camera: "spreader-a", by_deg: 3 },
  "Cover the zone cameras, 3 s": { kind: "camera_cover", camera: "zone", for_s: 3 },
  "Stall the trolley, 3 s": { kind: "drive_stall", axis: "trolley", for_s: 3 },
  "Drift the trolley's encoder, 5 s": { kind: "encoder_drift", axis: "trolley", drift_mps: 0.02, for_s: 5 },
  "A gust of 12 m/s, 4 s": { kind: "gust", peak_mps: 12, for_s: 4 },
};
const JOGS = [
  ["+x", "trolley_mps", 1], ["−x", "trolley_mps", -1], ["+y", "gantry_mps", 1], ["−y", "gantry_mps", -1],
  ["↺", "skew_degps", 1], ["↻", "skew_degps", -1], ["Up", "hoist_mps", -1], ["Down", "hoist_mps", 1],
];

const change = (config) => act({ do: "change", config });
const brief = (value) => Number(value.toPrecision(3));

// It shows the value in force, whoever set it, except while its own request is on the way.
class Slider {
  settledAt = -Infinity; // when its last request was answered

  // `read` turns a place on it into a value, and `place` a value into a place.
  constructor(label, { min, max, step = "any", read = brief, place = Number, unit = "", inForce, config }) {
    Object.assign(this, { read, place, unit, inForce, config });
    this.input = make("input", { type: "range", min, max, step, ariaLabel: label, oninput: () => this.send() });
    this.output = make("output");
    this.element = make("div", { className: "slider" }, label, this.output, this.input);
  }

  // While one value is on its way, only the newest waits.
  async send() {
    const wanted = () => this.read(this.input.valueAsNumber);
    write(this.output, `${wanted()} ${this.unit}`);
    if (this.settledAt === Infinity) return;
    this.settledAt = Infinity;
    for (let sent; sent !== wanted(); ) {
      sent = wanted();
      await Promise.all([change(this.config(sent)), new Promise((done) => setTimeout(done, SLIDE_EVERY_MS))]);
    }
    this.settledAt = clock();
  }

  show(settings, askedAt) {
    if (askedAt < this.settledAt) return;
    const [input, value] = [this.input, this.inForce(settings)];
    input.disabled = value === null;
    write(this.output, value === null ? "from a file" : `${value} ${this.unit}`);
    if (value === null || this.read(input.valueAsNumber) === value) return;
    const at = this.place(value);
    Object.assign(input, { min: Math.min(input.min, at), max: Math.max(input.max, at), value: at });
  }
}

const weatherSlider = (label, key, options) =>
  new Slider(label, { ...options, inForce: ({ weather }) => weather[key], config: (value) => ({ [key]: value }) });
const gainSlider = ([name, [min, max]]) =>
  new Slider(name, { min, max, inForce: ({ gains }) => gains[name], config: (value) => ({ params: { [name]: value } }) });
let sliders = [];

function jogButton([label, key, sign], speeds) {
  const button = make("button", { title: key.split("_")[0] }, label);
  let renewing = null;
  const press = () => {
    const jog = () => change({ jog: { [key]: sign * speeds[key.split("_")[1]] } });
    if (renewing === null) {
      renewing = setInterval(jog, JOG_EVERY_MS);
      jog();
    }
  };
  const release = () => {
    if (renewing === null) return;
    clearInterval(renewing);
    renewing = null;
    change({ jog: {} });
  };
  button.onpointerdown = (event) => event.button === 0 && press();
  button.onkeydown = (event) => [" ", "Enter"].includes(event.key) && press();
  button.onpointerup = button.onpointerleave = button.onpointercancel = button.onkeyup = button.onblur = release;
  button.release = release;
  return button;
}

export function showControls({ settings, mode }, askedAt) {
  for (const slider of sliders) slider.show(settings, askedAt);
  for (const button of find("#jog").children) {
    if (mode !== "running") button.release(); // a disabled button would never hear of its release
    button.disabled = mode !== "running";
  }
  write(find("#jog-hint"), mode === "running" ? "hold a button" : "only while it runs");
}

export function setUpControls({ gain_ranges: ranges, jog, guarded }) {
  const weather = [
    weatherSlider("Wind", "wind_mps", { min: 0, max: 25, step: 0.1, unit: "m/s" }),
    weatherSlider("Visibility", "visibility_m", {
      min: -0.3, max: 5, unit: "m", read: (place) => Number((10 ** place).toPrecision(2)), place: Math.log10,
    }),
    weatherSlider("Light", "light", { min: 0, max: 2, step: 1, read: (place) => LIGHTS[place], place: (light) => LIGHTS.indexOf(light) }),
  ];
  const gains = Object.entries(ranges).map(gainSlider);
  sliders = [...weather, ...gains];
  find("#weather").replaceChildren(...weather.map((slider) => slider.element));
  find("#gains").replaceChildren(...gains.map((slider) => slider.element));
  for (const button of find("#jog").children) button.release();
  find("#jog").replaceChildren(...JOGS.map((one) => jogButton(one, jog)));
  const faults = Object.keys(FAULTS).filter((name) => guarded || FAULTS[name].camera !== "zone");
  find("#fault").replaceChildren(...faults.map((name) => make("option", {}, name)));
}

async function showPastRuns() {
  const { base, runs } = await (await fetch("runs")).json();
  const row = ({ name, page, passed, outcome, reason, time_s }) => {
    const verdict = { true: "passed", false: "failed" }[passed] ?? "";
    return make("tr", {},
      make("td", {}, page ? make("a", { href: base + page, target: "_blank", rel: "noopener noreferrer" }, name) : name),
      make("td", { className: verdict }, verdict),
      make("td", {}, outcome),
      make("td", {}, reason),
      make("td", {}, new Date(1000 * time_s).toLocaleString()),
    );
  };
  find("#runs table").replaceChildren(...(runs.length ? runs.map(row) : [make("caption", {}, "There are none in runs/ yet.")]));
  find("#runs").show(); // not modal: STOP must stay within reach
}

for (const name of ["step", "reset", "worker"]) find(`#${name}`).onclick = () => act({ do: name });
// As it goes down: a hurried hand may slide off before a click is complete.
find("#stop").onpointerdown = find("#stop").onclick = () => act({ do: "stop" });
find("#pause").onclick = () => act({ do: find("#pause").textContent.toLowerCase() });
find("#kick-x").onclick = () => change({ kick_mps: [KICK_MPS, 0] });
find("#kick-y").onclick = () => change({ kick_mps: [0, KICK_MPS] });
find("#inject").onclick = () => act({ do: "fault", config: FAULTS[find("#fault").value] });
find("#auto").onclick = () => change({ control: "auto" });
find("#show-runs").onclick = showPastRuns;
find("#save").onsubmit = (event) => {
  event.preventDefault();
  act({ do: "save", name: event.target.file.value });
};
// A clicked button would keep the focus, and Space would press it again.
addEventListener("click", (event) => event.detail && event.target.matches("button") && event.target.blur());
addEventListener("keydown", (event) => {
  const isFree = event.target === document.body || event.target.type === "range";
  if (event.key === " " && isFree && !document.body.classList.contains("rig")) find("#pause").click();
});
