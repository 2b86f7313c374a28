// Asks for the newest state, shows it, and greys whatever has grown old.

import { Cameras } from "./cameras.js";
import { setUpControls, showControls } from "./controls.js";
import { STALE_S, clock, find, make, say, write } from "./parts.js";
import { Plots } from "./plots.js";
import { Sketch } from "./sketch.js";
import { Yard } from "./yard.js";

const EVERY_MS = 80;
// Between redrawings of the yard and the plots. With no GPU they share the cores with the simulation.
const REDRAW_S = { usual: [0, 0.2], behind: [0.3, 0.6] };
const PHASES = ["search", "align", "descend", "land", "lock", "lift", "travel", "unlock", "done", "hold", "fault"];
const READINGS = [
  ["Height", (state) => fixed(state.height_m, 2, "m")],
  ["Error", (state) => fixed(state.error_mm ?? state.true_error_mm, 0, "mm")],
  ["Wind", (state) => fixed(state.wind_mps, 1, "m/s")],
  ["Rope load", (state) => fixed(state.load_kn, 0, "kN")],
  ["Locks", (state) => state.locks?.join(", ") ?? "–"],
];

const sketch = new Sketch();
const onClick = (view, point) => find("#sketch").hidden || sketch.add(view, point);
const [yard, plots, cameras] = [new Yard(find("#yard canvas"), onClick), new Plots(find("#plots")), new Cameras(onClick)];
const fixed = (value, decimals, unit) => (value === null ? "–" : `${value.toFixed(decimals).replace(/^-(?=[0.]+$)/, "")} ${unit}`);
const since = { answer: clock(), tick: -Infinity, drives: -Infinity, yard: -Infinity, plots: -Infinity };
let [stage, time, message, unshown] = [null, -1, "", new Set()];

function setUp(next) {
  [stage, time, plots.samples] = [next, -1, []];
  document.title = `${stage.name} · cranelab console`;
  write(find("#name"), stage.name);
  const badges = [
    stage.rig ? [`rig: ${stage.rig.name}`] : [`seed ${stage.seed}`],
    stage.rig && (stage.rig.armed ? ["ARMED", "bad"] : ["shadow mode: nothing is sent", "warn"]),
    stage.ideal && ["ideal sensor: fed from truth", "warn"],
  ];
  find("#badges").replaceChildren(...badges.filter(Boolean).map(([text, kind = ""]) => make("span", { className: `pill ${kind}` }, text)));
  const phases = PHASES.filter((name) => !stage.unused_phases.includes(name));
  find("#phases").replaceChildren(...phases.map((name) => make("li", {}, name)));
  for (const item of find("#phases").children) item.dataset.phase = item.textContent;
  find("#readings").replaceChildren(...READINGS.map(([name]) => make("div", {}, make("dt", {}, name), make("dd"))));
  write(find("#yard-hint"), `${stage.yard.estimated ? "As estimated. " : ""}Drag to orbit, scroll to zoom`);
  cameras.setUp(stage);
  sketch.setUp(stage);
  if (!stage.rig) setUpControls(stage);
}

function showMode(state) {
  write(find("#mode"), state.mode === "running" && state.stopping ? "stopping" : state.mode);
  find("#mode").className = `pill ${state.mode}`;
  write(find("#pause"), state.mode === "paused" ? "Resume" : "Pause");
  find("#pause").disabled = find("#step").disabled = find("#stop").disabled = state.mode === "ended";
  if (state.mode === "ended") find("#badges .bad")?.remove(); // no longer armed
  if (state.message && state.message !== message) say(state.message);
  message = state.message;
}

function showReadings(state) {
  const { guard, result } = state;
  write(find("#clock"), `${state.time_s.toFixed(2)} s`);
  for (const item of find("#phases").children) item.classList.toggle("now", item.dataset.phase === state.phase);
  find("#guard").dataset.state = guard?.state ?? "none";
  write(find("#guard strong"), guard ? `Guard: ${guard.state}` : "No guard");
  const reasons = [...new Set([state.reason, guard?.reason].filter(Boolean))].join(" · ");
  write(find("#reason"), result?.text ?? reasons);
  find("#reason").dataset.severity = result ? "" : state.severity;
  find("#reason").classList.toggle("live", !result); // a verdict does not grow old
  if (result) find("#reason").classList.remove("stale");
  find("#reason").classList.toggle("passed", result?.passed === true);
  find("#reason").classList.toggle("failed", result?.passed === false);
  READINGS.forEach(([, read], index) => write(find("#readings").children[index].lastChild, read(state)));
  const isTrue = state.error_mm === null && state.true_error_mm !== null;
  write(find("#readings").children[1].firstChild, isTrue ? "True error" : "Error");
  find("#auto").disabled = !state.by_hand;
  if (!state.rig) return;
  const links = Object.entries(state.links).map(([name, link]) => [name, link.trouble, `${(1000 * link.round_trip_s).toFixed(1)} ms`]);
  const rows = [...links, ["Operator's enable", state.enabled ? "" : "not held", "held"]];
  find("#links").replaceChildren(
    ...rows.map(([name, trouble, well]) => make("li", {}, name, make("span", { className: trouble && "trouble" }, trouble || well))),
  );
}

function isDue(part, every) {
  const due = clock() - since[part] >= every && unshown.delete(part);
  if (due) since[part] = clock();
  return due;
}

async function refresh() {
  // Ages count from when it asked, so a slow answer is old as it arrives.
  const askedAt = clock();
  const had = new URLSearchParams({ run: stage?.run ?? 0, time, ...cameras.had });
  const state = await (await fetch(`state?${had}`, { signal: AbortSignal.timeout(5000) })).json();
  since.answer = clock();
  await cameras.decode(state.cameras ?? {}); // first, so that all else is one repaint
  showMode(state);
  if (state.stage) setUp(state.stage);
  if (!state.cameras) return;
  if (state.time_s !== time || state.rig) unshown = new Set(["yard", "plots"]);
  if (String(state.yard.route_m) !== String(yard.moving?.route_m)) unshown.add("yard");
  time = state.time_s;
  if (state.settings) showControls(state, askedAt);
  sketch.listZones(state.yard.zones, state.rig);
  plots.add(state.samples);
  showReadings(state);
  const [yardEvery, plotsEvery] = REDRAW_S[state.behind ? "behind" : "usual"];
  if (isDue("yard", yardEvery)) yard.draw(stage.yard, state.yard);
  if (isDue("plots", plotsEvery)) plots.draw();
  cameras.take(state.cameras, askedAt);
  since.tick = askedAt - state.age_s;
  since.drives = askedAt - (state.drives_age_s ?? Infinity);
  age();
}

function age() {
  const now = clock();
  for (const part of document.querySelectorAll(".live")) part.classList.toggle("stale", now - since.tick > STALE_S);
  find("#readings").classList.toggle("stale", now - since.drives > STALE_S);
  if (now - since.drives > STALE_S) find("#yard canvas").classList.add("stale");
  cameras.age(now);
  const warning = document.body.classList.contains("rig") ? " The stop button may not work: use the crane's own." : "";
  write(find("#lost"), `cranelab does not answer.${warning}`);
  find("#lost").hidden = now - since.answer < 1.5;
}

setInterval(age, 100);
for (;;) {
  const rested = new Promise((done) => setTimeout(done, EVERY_MS));
  await Promise.all([refresh().catch((error) => console.warn(error)), rested]);
}
