"""The starts that the benchmarks share, and a cache that lets them go on after a break."""

import hashlib
import json
import math
import multiprocessing
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from pebble import ProcessPool
from rich.progress import track

import cranelab
from cranelab.core.seeds import stream
from cranelab.learning.datasets.coco import LABELS
from cranelab.learning.datasets.rendered import make_dataset
from cranelab.scenarios import Scenario, load_scenario

FIRST_SEED = 1_000_000  # tuning and tests keep below this, and training far above
WIND_AND_FOG = ("weather.wind_mps=8", "weather.visibility_m=30")
RAIN = ("weather.rain_mmph=25", "cameras.spreader.lens_drops=5", "yard.water_in_holes=0.5")
OUT = Path(__file__).parent / "out"
DATA = Path(os.environ.get("CRANELAB_DATA", ".")) / "data"  # real photographs and videos


def random_start(seed: int, overrides: Sequence[str] = ()) -> Scenario:
    """Within ±0.5 m and ±3°, 3 m up on 12 m of rope, let go with a full 2° of sway."""
    rng = stream(seed, "benchmark start")
    toward_rad = rng.uniform(0, 2 * math.pi)
    start = {
        "offset_m": rng.uniform(-0.5, 0.5, 2).tolist(),
        "skew_deg": rng.uniform(-3, 3),
        "sway_deg": [2 * math.cos(toward_rad), 2 * math.sin(toward_rad)],
        "height_m": 3,
    }
    return load_scenario("pick", [f"start={json.dumps(start)}", *overrides], seed=seed)


def resumed(
    name: str, work: Callable[[int], Any], seeds: Sequence[int], jobs: int = 2
) -> list[Any]:
    """`work` on each seed. Answers are kept for as long as the code and models stay the same."""
    folder = cache_folder(name)
    paths = {seed: folder / f"{seed}.json" for seed in seeds}
    missing = [seed for seed, path in paths.items() if not path.exists()]
    # Spawned, because an OpenGL context does not survive a fork.
    with ProcessPool(jobs, context=multiprocessing.get_context("spawn")) as pool:
        futures = {seed: pool.schedule(work, (seed,), timeout=1800) for seed in missing}
        try:
            for seed in track(missing, description=name, transient=True):
                unfinished = paths[seed].with_suffix(".part")
                unfinished.write_text(json.dumps(futures[seed].result()))
                unfinished.replace(paths[seed])
        finally:
            pool.stop()
    return [json.loads(path.read_text()) for path in paths.values()]


def cache_folder(name: str) -> Path:
    folder = OUT / _fingerprint() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def unseen_images(
    name: str,
    count: int,
    overrides: Sequence[str] = (),
    subject: Literal["holes", "people"] = "holes",
) -> Path:
    """Rendered once. No training ever sees these scenes."""
    labels = cache_folder(f"{subject}-{name}") / LABELS
    if not labels.exists():
        make_dataset(
            labels.parent,
            count,
            subject=subject,
            seed=FIRST_SEED,
            overrides=overrides,
            purpose=f"benchmark {name}",
        )
    return labels


def _fingerprint() -> str:
    digest = hashlib.sha256()
    sources = [*Path(cranelab.__file__).parent.rglob("*"), *Path(__file__).parent.glob("*.py")]
    for path in sorted(sources):
        if path.suffix in (".py", ".glsl", ".yaml", ".npz", ".onnx"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
