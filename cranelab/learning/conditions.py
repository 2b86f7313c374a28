"""What the data sets of holes and of people share in drawing a scene, and in describing it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cranelab.learning.hole_views import FIRST_SCENE_SEED
from cranelab.scenarios import Scenario, load_scenario
from cranelab.scenarios.cameras import SpreaderCameras
from cranelab.scenarios.schema import Weather


def sometimes(rng: np.random.Generator, chance: float, value: Any, otherwise: Any = 0) -> Any:
    return value if rng.random() < chance else otherwise


def drawn_scenario(
    sections: Mapping[str, Any], overrides: Sequence[str], rng: np.random.Generator
) -> Scenario:
    """`overrides` win over the drawn `sections`."""
    drawn = [f"{key}={json.dumps(value)}" for key, value in sections.items()]
    scene_seed = FIRST_SCENE_SEED + int(rng.integers(2**61))
    return load_scenario("pick", [*drawn, *overrides], seed=scene_seed, flown=False)


def present(weather: Weather, camera: SpreaderCameras, **own: float) -> list[str]:
    """The tags of the weather, of those of `own` that are not 0, and of the lens's faults."""
    amounts = {
        weather.light: True,
        "fog": weather.visibility_m < 1000,
        "rain": weather.rain_mmph,
        **own,
        "dirt": camera.lens_dirt,
        "glare": camera.glare,
        "blur": camera.blur_px,
        "compressed": camera.jpeg_quality,
    }
    return [tag for tag, amount in amounts.items() if amount]
