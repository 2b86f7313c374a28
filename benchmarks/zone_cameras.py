"""Rendered zone cameras through x264, healthy and broken. Name some parts to run only those.

A frame takes a real camera's way from the decoder on, on the simulated clock, with no detector.
"""

import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import av
import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.common import DATA, FIRST_SEED, random_start, resumed
from cranelab.core.camera import Lens, ZoneCamera, as_rows
from cranelab.core.seeds import stream
from cranelab.core.signals import Frame, Health
from cranelab.core.units import Pixels
from cranelab.hil.liveness import Liveness
from cranelab.hil.pictures import as_pixels
from cranelab.perception.people.sensor import ZoneChannel, ZoneSensor
from cranelab.perception.people.view import ViewCheck
from cranelab.runtime.emulator.streams import beacon_px
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.survey import surveys
from cranelab.sim.camera import SimCamera
from cranelab.sim.overlays import draw_beacon, with_clock
from cranelab.sim.realise.cameras import sensor_spec
from cranelab.sim.realise.crane import new_plant
from cranelab.sim.realise.yard import scene_with_masts
from cranelab.sim.render.renderer import Renderer
from tests.hil.coded import Codec

SEARCH_HZ = 5
CONDITIONS = ("day", "night", "fog")
HEALTHY_S, HEALTHY_RUNS = 300, 6  # for each condition
FAULT_AFTER_S, WATCHED_S = 3.0, 6.0
SETTLED_S = 1.4  # life takes this long to show, and the guard waits for longer


class Encoding(NamedTuple):
    bit_rate_kbps: int
    preset: str
    key_frame_s: int
    has_beacon: bool
    has_clock: bool = True

    def __str__(self) -> str:
        beacon = "beacon" if self.has_beacon else "no beacon"
        return f"{self.bit_rate_kbps} kbit/s, {self.preset}, {beacon}"


ENCODINGS = (
    Encoding(300, "veryfast", 2, has_beacon=True),
    Encoding(1000, "ultrafast", 1, has_beacon=True),
    Encoding(1000, "veryfast", 2, has_beacon=False),
    Encoding(6000, "veryfast", 2, has_beacon=False),
)


class Site:
    def __init__(self, seed: int, *, is_still: bool) -> None:
        condition = CONDITIONS[seed % len(CONDITIONS)]
        fog_m = stream(seed, "benchmark fog").uniform(60, 150)
        weather = f"visibility_m={fog_m:.0f}" if condition == "fog" else f"light={condition}"
        traffic = "{}" if is_still else "{trucks: 4, cones: 8, poles: 5, dust: 2}"
        keys = ["perception.people=hog", f"weather.{weather}", f"traffic={traffic}"]
        self.scenario: Scenario = random_start(seed, keys)
        self.surveys, self.truth = (
            surveys(nominal_config(self.scenario)),
            new_plant(self.scenario).truth,
        )
        self.renderer = Renderer(scene_with_masts(self.scenario), "mesa")
        self.references = {
            mount: [self.camera(mount).reference_picture(self.truth)] for mount in self.surveys
        }
        mounts = list(self.surveys)
        self.mount, self.other = mounts if seed // len(CONDITIONS) // 2 % 2 else mounts[::-1]

    def camera(self, mount: ZoneCamera) -> SimCamera:
        spec = sensor_spec(self.scenario, mount.role)
        return SimCamera(mount, spec, self.renderer, self.scenario.seed)

    def picture(self, camera: SimCamera, time_s: float) -> Pixels:
        return camera.picture(replace(self.truth, time_s=time_s))


class Channel:
    """From the sensor's picture to the health that the guard is given."""

    def __init__(self, yard: Site, encoding: Encoding, rate_hz: int) -> None:
        mount, self._encoding = yard.mount, encoding
        size_px = (mount.lens.width_px, mount.lens.height_px)
        self._beacon_px = beacon_px(mount) if encoding.has_beacon else None
        options = {"preset": encoding.preset, "g": str(encoding.key_frame_s * rate_hz)}
        self._codec = Codec(size_px, rate_hz, encoding.bit_rate_kbps, **options)
        share = tuple(np.divide(self._beacon_px, size_px)) if self._beacon_px else None
        self._liveness, self._frame = Liveness(share, SEARCH_HZ), None
        nobody = SimpleNamespace(people=lambda image: [])
        channel = ZoneChannel(
            mount=mount, camera=self, scan=nobody, probes_m=yard.surveys[mount].probes_m
        )
        self._sensor = ZoneSensor([channel], lambda: yard.references)
        self._searched_s = -math.inf

    def latest(self, now_s: float) -> Frame | None:
        return self._frame

    def send(self, image: Pixels, taken_s: float, now_s: float) -> Health | None:
        """A frozen sensor's `taken_s` stands. None if this frame is not searched."""
        if self._beacon_px:
            draw_beacon(image := image.copy(), self._beacon_px, taken_s)
        coded = self._codec(with_clock(image, now_s) if self._encoding.has_clock else image)
        health = self._liveness.judge(now_s, coded, is_coded_afresh=coded.key_frame)
        if now_s < self._searched_s + 1 / SEARCH_HZ - 1e-6:
            return None
        self._searched_s = now_s
        self._frame = Frame(captured_s=now_s, image=as_pixels(coded), health=health)
        [view] = self._sensor.poll(now_s, None)
        return view.health


def healthy_run(seed: int) -> list[dict[str, int]]:
    """For each encoding, the frames of each health. Every other run has no traffic."""
    yard = Site(seed, is_still=seed // len(CONDITIONS) % 2 == 0)
    channels, camera = [Channel(yard, one, SEARCH_HZ) for one in ENCODINGS], yard.camera(yard.mount)
    counts = [dict.fromkeys(Health, 0) for _ in channels]
    phase_s = stream(seed, "benchmark phase").uniform(0, 1)
    with yard.renderer:
        for number in range(round((HEALTHY_S + SETTLED_S) * SEARCH_HZ)):
            image = yard.picture(camera, now_s := phase_s + number / SEARCH_HZ)
            for channel, own in zip(channels, counts, strict=True):
                own[channel.send(image, now_s, now_s)] += number >= SETTLED_S * SEARCH_HZ
    return counts


def _broken_pictures(
    yard: Site, fault: str, fault_s: float, rate_hz: int
) -> Iterator[tuple[Pixels, float, float]]:
    """Each with the time at which it was taken, and that at which it is sent."""
    rng, after = stream(yard.scenario.seed, "benchmark turn"), yard.other
    if fault.startswith("turned"):
        axis, turn_deg = rng.normal(size=3), 3 if fault == "turned by 3°" else rng.uniform(3, 20)
        turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * turn_deg, degrees=True)
        after = replace(yard.mount, rotation=as_rows(yard.mount.rotation @ turn.as_matrix()))
    cameras, taken = (yard.camera(yard.mount), yard.camera(after)), None
    for number in range(round((fault_s + WATCHED_S) * rate_hz)):
        now_s = number / rate_hz
        if not (taken and fault.startswith("frozen") and now_s >= fault_s):
            is_elsewhere = now_s >= fault_s and not fault.startswith("frozen")
            taken = yard.picture(cameras[is_elsewhere], now_s), now_s
        yield *taken, now_s


def broken_run(fault: str, seed: int) -> dict[str, Any]:
    """From the fault to the capture of the first frame that is not `ok`. Half are still scenes."""
    yard, rng = (
        Site(seed, is_still=seed // len(CONDITIONS) % 2 == 0),
        stream(seed, "benchmark fault"),
    )
    rate_hz = 25 if rng.random() < 1 / 3 else SEARCH_HZ
    encodings = [one._replace(has_clock=fault != "frozen") for one in ENCODINGS]
    found: dict[str, Any] = {"delays_s": [], "relapses": 0, "ok_from_the_start": 0}
    with yard.renderer:
        for fault_s in (FAULT_AFTER_S + rng.uniform(0, 2), 0.0):
            channels = [Channel(yard, one, rate_hz) for one in encodings]
            seen: list[list[tuple[float, bool]]] = [[] for _ in channels]
            for image, taken_s, now_s in _broken_pictures(yard, fault, fault_s, rate_hz):
                for channel, own in zip(channels, seen, strict=True):
                    if health := channel.send(image, taken_s, now_s):
                        own.append((now_s - fault_s, health is Health.OK))
            for own in seen:
                after = [(since_s, is_ok) for since_s, is_ok in own if since_s >= 0]
                if not fault_s:
                    found["ok_from_the_start"] += sum(is_ok for _, is_ok in after)
                    continue
                blind_s = next((since_s for since_s, is_ok in after if not is_ok), math.inf)
                found["relapses"] += sum(is_ok for since_s, is_ok in after if since_s > blind_s)
                if own[-len(after) - 1][1]:  # otherwise it was blind already
                    found["delays_s"].append(blind_s)
    return found


def healthy() -> None:
    seeds = range(FIRST_SEED + 1400, FIRST_SEED + 1400 + HEALTHY_RUNS * len(CONDITIONS))
    runs = resumed("zone-healthy", healthy_run, seeds)
    print("| Encoding | " + " | ".join(f"{name}: frames not ok" for name in CONDITIONS) + " |")
    for index, encoding in enumerate(ENCODINGS):
        cells = []
        for condition in range(len(CONDITIONS)):
            pairs = zip(seeds, runs, strict=True)
            own = [run[index] for seed, run in pairs if seed % len(CONDITIONS) == condition]
            totals = {health.value: sum(run[health] for run in own) for health in Health}
            cells.append(str({health: count for health, count in totals.items() if count}))
        print(f"| {encoding} | {' | '.join(cells)} |")


def broken() -> None:
    print("| Fault | Streams | s: median, worst | Frames ok again | Frames ok, from the start |")
    faults = ("frozen", "frozen, with a clock", "turned by 3°", "turned by 3° to 20°", "swapped")
    for index, fault in enumerate(faults):
        seeds = range(FIRST_SEED + 1700 + 12 * index, FIRST_SEED + 1712 + 12 * index)
        runs = resumed("zone-broken", partial(broken_run, fault), seeds)
        delays_s = [delay_s for run in runs for delay_s in run["delays_s"]]
        print(
            f"| {fault} | {len(delays_s)} | {np.median(delays_s):.2f}, {max(delays_s):.2f}"
            f" | {sum(run['relapses'] for run in runs)}"
            f" | {sum(run['ok_from_the_start'] for run in runs)} |",
            flush=True,
        )


def real() -> None:
    """PETS 2009's fixed camera against its own first frame, as it is and turned by 3°."""
    path = DATA / "pets2009-s2l1" / "video" / "vtest.avi"
    if not path.exists():
        print("real: skipped, as CRANELAB_DATA has no data/pets2009-s2l1")
        return
    with av.open(str(path)) as video:
        frames = [as_pixels(frame) for frame in video.decode(video=0)]
    lens = Lens.centred(768, 576, 40)
    shift_px = round(lens.focal_px[0] * math.radians(3))
    for name, by_px in (("as it is", 0), ("turned", shift_px)):
        check = ViewCheck(lens, frames[:1])
        held = sum(check.holds(np.roll(frame, by_px, axis=1)) for frame in frames)
        print(f"{name}: the view holds in {held} of {len(frames)} frames")


PARTS = {"broken": broken, "healthy": healthy, "real": real}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
