"""The values that a simulated run drew from its seed, for keys that its scenario leaves out."""

from typing import Any

from cranelab.scenarios.nominal_crane import spreader_cameras
from cranelab.scenarios.schema import Scenario
from cranelab.scenarios.start import wind_from_deg
from cranelab.scenarios.wind_file import read_wind
from cranelab.scenarios.zone_coverage import obstacles_of
from cranelab.sim.realise.yard import true_yard
from cranelab.sim.walks import random_path_m


def drawn_values(scenario: Scenario) -> dict[str, Any]:
    """By each key's dotted name."""
    weather, cameras = scenario.weather, [camera.name for camera in spreader_cameras(scenario)]
    errors = scenario.errors.left_to_the_seed(scenario.seed, cameras)
    values = {f"errors.{key}": value for key, value in errors.items()}
    is_measured = weather.wind_file and "from_deg" in read_wind(weather.wind_file)
    if weather.wind_from_deg is None and not is_measured:
        values["weather.wind_from_deg"] = wind_from_deg(scenario)
    keys = [f"workers.{index}" for index in range(len(scenario.workers))]
    keys += [f"changes.{index}.worker" for index, one in enumerate(scenario.changes) if one.worker]
    for index, (key, worker) in enumerate(zip(keys, scenario.all_workers, strict=True)):
        if worker.path_m is None:
            yard = true_yard(scenario)
            path_m = random_path_m(yard, index, obstacles_of(scenario, yard))
            values[f"{key}.path_m"] = [list(point_m) for point_m in path_m]
    return values
