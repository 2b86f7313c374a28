"""What the page shows, less what it says that it already has."""

import base64
import math
import time
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from pydantic_core import to_json

from cranelab.console import yard
from cranelab.console.actions import Actions
from cranelab.core.camera import ZoneCamera
from cranelab.core.signals import Tick
from cranelab.core.units import Vec2
from cranelab.perception.frames import halved
from cranelab.results.scorer import corner_error_m
from cranelab.runtime import draft
from cranelab.runtime.monitor import Moment, Monitor, Picture, WatchedRun
from cranelab.scenarios.changes import JOG_DEGPS, JOG_MPS
from cranelab.scenarios.paths import along_m

_MIN_WIDTH_PX = 320
_UNUSED_PHASES = {"pick": ("travel", "unlock"), "stack": ("lock", "travel"), "cycle": ()}
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 80)


def state(monitor: Monitor, actions: Actions, had: Mapping[str, float]) -> bytes:
    """`had` has the `run`'s number, its last tick's `time`, each picture's, and a `width`."""
    run, mode = monitor.look(), monitor.mode
    shown: dict[str, Any] = {
        "mode": mode,
        "message": monitor.message,
        "rig": actions.playground is None,
        "behind": mode == "running" and monitor.is_behind,
        "stopping": monitor.stop.is_set(),
    }
    if run and (now := run.now):
        width_px = max(had.get("width", 0), _MIN_WIDTH_PX)
        if had.get("run") != run.number:
            shown["stage"], had = _stage(run, actions), {}
        # A simulation's clock stands while it is paused, so nothing in it grows old.
        stands = run.mission is None and mode in ("paused", "ended")
        age_s = 0.0 if stands else time.monotonic() - now.published_s
        zones = yard.zones(run, now, draft.zones_of(actions.case) if run.mission else [])
        playground = actions.playground
        route_m = playground.route_m if playground else ()
        shown |= _readings(run, now, age_s) | {
            "samples": _samples(run, had.get("time", -math.inf), now),
            "settings": playground and playground.settings,
            "yard": yard.moving(run, now) | {"zones": zones, "route_m": route_m},
            "cameras": {},
        }
        for name, picture in run.pictures.copy().items():
            camera = {"age_s": age_s + now.tick.now_s - picture.seen.captured_s}
            if is_new := had.get(name) != picture.seen.captured_s:
                camera |= _picture(picture, width_px)
            # While the clock stands no new picture comes, and a route may still be placed.
            if (is_new or stands) and isinstance(mount := run.nominal.mounts[name], ZoneCamera):
                camera |= _overlay(mount, zones, route_m)
            shown["cameras"][name] = camera
    return to_json(shown, inf_nan_mode="null", fallback=lambda number: number.item())


def _stage(run: WatchedRun, actions: Actions) -> dict[str, Any]:
    scenario, mission = run.scenario, run.mission
    return {
        "run": run.number,
        "name": scenario.name,
        "seed": scenario.seed,
        "ideal": scenario.perception.is_ideal,
        "unused_phases": _UNUSED_PHASES[scenario.task],
        "guarded": scenario.is_guarded,
        "rig": mission and {"name": mission.rig.name, "armed": mission.armed},
        "gain_ranges": actions.playground and actions.playground.gain_ranges,
        "jog": {"mps": JOG_MPS, "degps": JOG_DEGPS},
        "cameras": {
            name: {
                "size_px": (mount.lens.width_px, mount.lens.height_px),
                "zone": isinstance(mount, ZoneCamera),
            }
            for name, mount in run.nominal.mounts.items()
        },
        "yard": yard.standing(run),
    }


def _readings(run: WatchedRun, now: Moment, age_s: float) -> dict[str, Any]:
    tick, status, drives, result = now.tick, now.tick.status, now.tick.telemetry, run.result
    return {
        "time_s": tick.now_s,
        "age_s": age_s,
        "drives_age_s": drives and age_s + tick.now_s - drives.measured_s,
        "phase": status.phase,
        "reason": status.reason,
        "severity": status.cause and status.cause.code.severity,
        "by_hand": status.by_hand,
        "guard": status.guard and {"state": status.guard.state, "reason": status.guard.reason},
        "height_m": status.height_m,
        "error_mm": status.corner_error_m and 1000 * status.corner_error_m,
        "true_error_mm": _true_error_mm(run, now),
        "wind_mps": drives and drives.wind_mps,
        "load_kn": drives and drives.rope_load_n / 1000,
        "locks": drives and sorted(set(drives.locks)),
        "enabled": tick.rig and tick.rig.enabled,
        "links": {name: link._asdict() for name, link in now.links.items()},
        "result": result and {"passed": result.passed, "text": result.in_a_line},
    }


def _true_error_mm(run: WatchedRun, now: Moment) -> float | None:
    """For when the cameras give no estimate, as under a jog that goes too low for them."""
    if now.truth is None or yard.is_estimated(run):
        return None
    return 1000 * corner_error_m(run.nominal.first_landing.container, *now.truth.approach)


def _samples(run: WatchedRun, after_s: float, now: Moment) -> list[list[float | None]]:
    arm_m = math.hypot(*run.nominal.first_landing.container.corner_hole_m((1, 1)))

    def at_a_corner(triple: tuple[float, float, float], scale: float) -> list[float | None]:
        return [round(scale * value, 3) for value in (*triple[:2], arm_m * triple[2])]

    def sample(tick: Tick) -> list[float | None]:
        estimate, command = tick.status.estimate, tick.command
        seen = (
            [*at_a_corner(estimate.error, 1000), *at_a_corner(estimate.sway, 1000)]
            if estimate
            else [None] * 6
        )
        return [tick.now_s, *seen, *at_a_corner(command.speeds, 1), round(command.payout_mps, 3)]

    return [sample(tick) for tick in tuple(run.ticks) if after_s < tick.now_s <= now.tick.now_s]


def _picture(picture: Picture, width_px: float) -> dict[str, Any]:
    seen, image, jpeg = picture.seen, picture.image, None
    if image is not None:
        while image.shape[1] >= 1.7 * width_px:
            image = halved(image)
        encoded = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), _JPEG)[1]
        jpeg = base64.b64encode(encoded.tobytes()).decode()
    return {
        "captured_s": seen.captured_s,
        "health": seen.health,
        "preview": picture.is_preview,
        "jpeg": jpeg,
        "holes": [hole.box_px for hole in seen.holes],
        "target": picture.target_box_px,
        "people": [person.box_px for person in seen.people if person.probability >= 0.5],
    }


def _overlay(
    camera: ZoneCamera, zones: list[dict[str, Any]], route_m: Sequence[Vec2]
) -> dict[str, Any]:
    lines = [(zone["kind"], [*zone["polygon_m"], zone["polygon_m"][0]]) for zone in zones]
    if route_m:
        lines.append(("route", list(route_m)))
    return {"lines": [{"kind": kind, "pixels": _in_picture(at_m, camera)} for kind, at_m in lines]}


def _in_picture(path_m: list[Vec2], camera: ZoneCamera) -> list[list[float]]:
    """In short steps, since the lens bends a straight edge. NaN is behind the camera."""
    steps_m = np.vstack((along_m(path_m)[::2], path_m[-1]))
    return camera.to_pixels(np.pad(steps_m, ((0, 0), (0, 1)))).round(1).tolist()
