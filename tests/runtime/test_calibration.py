"""Mountings, zeros and latencies from recordings of the simulated crane, against its truth."""

import math
from dataclasses import replace

import numpy as np
import pytest

from cranelab.core.errors import InputError
from cranelab.core.signals import Command
from cranelab.runtime.calibration.changes import write_copy
from cranelab.runtime.calibration.latency import calibrate_latency
from cranelab.runtime.calibration.mounting import calibrate_mounting
from cranelab.runtime.calibration.take import Take
from cranelab.scenarios import load_scenario
from cranelab.scenarios.rig_loading import load_rig
from tests.hil.calibration import recordings
from tests.hil.calibration.recordings import ROUGH, jog, lift, record, scenario_at


def mounted(folder, scenario, wrong, driver=lift, for_s=22, land=True, **options):
    take = Take(record(folder, scenario, wrong, driver, for_s, land=land, **options))
    found = calibrate_mounting(take)
    write_copy(folder / "rig.yaml", folder / "new.yaml", found.changes)
    return found, load_rig(folder / "new.yaml")


def still(_):
    return Command(until_s=math.inf)


def test_a_lift_gives_back_the_zeros_and_puts_each_hole_under_its_twistlock(tmp_path):
    scenario = scenario_at(0.15)
    _, rig = mounted(tmp_path, scenario, ROUGH)
    zeros = {name: axis.zero for name, axis in rig.by_axis.items()}
    # The pins release 5 mm up; the cameras' heights take up the same amount.
    assert zeros == pytest.approx(recordings.TRUE_ZEROS | {"hoist": 0.495}, abs=0.002)
    assert min(recordings.hole_errors_m(scenario, load_rig(tmp_path / "rig.yaml"))) > 0.05
    assert max(recordings.hole_errors_m(scenario, rig)) < 0.001


def test_rendered_frames_are_searched_again_under_a_hoist_zero_that_hid_the_holes(tmp_path):
    scenario = scenario_at(0.15, "cameras.spreader.rate_hz=4")
    wrong = replace(ROUGH, zeros=(0, 0, 0, -1.5))
    found, rig = mounted(tmp_path, scenario, wrong, for_s=19, rendered=True)
    assert not found.not_searched
    assert max(recordings.hole_errors_m(scenario, rig)) < 0.004


def test_a_job_from_here_says_nothing_of_the_trolley_or_gantry(tmp_path):
    found, _ = mounted(tmp_path, scenario_at(0.15), ROUGH, job_from="here")
    assert {part for section, part, _ in found.changes if section == "axes"} == {"skew", "hoist"}


BAD_LIFTS = {
    "0 of the 4 landed pins": {"land": False, "for_s": 1},
    "never release": {"driver": still, "for_s": 1},
    "rises 0.* m": {"for_s": 8},
    "the gantry moves": {"driver": lambda t: replace(lift(t), y_mps=0.02 * (t > 20))},
    "the skew moves": {"driver": lambda t: replace(lift(t), skew_radps=0.002 * (t > 20))},
    "spreader-a: the spreader swings": {"scenario": scenario_at(0.15, "start.offset_m=[0.015, 0]")},
    "the wind is": {"scenario": scenario_at(0.15, "weather.wind_mps=4", "weather.turbulence=0")},
    "spreader-a: its own hole is in 0": {"wrong": replace(ROUGH, move_m=(0, 0.4, 0))},
    "from the rough mounting": {"wrong": recordings.Wrong(move_m=(0.18, 0, 0))},
}


@pytest.mark.parametrize("cause", BAD_LIFTS)
def test_a_lift_that_breaks_the_procedure_is_refused(tmp_path, cause):
    with pytest.raises(InputError, match=f"run.mcap: .*{cause}"):
        mounted(tmp_path, **{"scenario": scenario_at(0.15), "wrong": ROUGH} | BAD_LIFTS[cause])


@pytest.mark.parametrize(
    ("scenario", "driver", "wrong_ms"),
    [
        (scenario_at(2, "start.sway_deg=[0.5, 0.3]"), jog, -120),
        (scenario_at(1, "crane.rope_length_m=20"), jog, 300),
        (load_scenario("pick"), None, -120),
    ],
    ids=["already swinging", "long ropes", "a pick"],
)
def test_a_forced_swing_gives_back_the_latency(tmp_path, scenario, driver, wrong_ms):
    path = record(tmp_path, scenario, replace(ROUGH, latency_ms=wrong_ms), driver, 25)
    found = calibrate_latency(Take(path))
    assert list(found.changes.values()) == pytest.approx([recordings.TRUE_LATENCY_MS] * 2, abs=6)
    assert all(fit.sigma_s < 0.004 for fit in found.fits.values())
    assert found.at_steady_height == (driver is jog)


def test_a_free_swing_cannot_show_a_latency(tmp_path):
    path = record(tmp_path, scenario_at(2, "start.sway_deg=[1, 0]"), ROUGH, still, 10)
    with pytest.raises(InputError, match="a free swing cannot show"):
        calibrate_latency(Take(path))


def test_a_jog_that_the_cameras_did_not_watch_begin_is_refused(tmp_path):
    def early(time_s):
        return Command(until_s=math.inf, x_mps=0.15 * (time_s < 0.6))

    with pytest.raises(InputError, match="only known to"):
        calibrate_latency(Take(record(tmp_path, scenario_at(2), ROUGH, early, 20)))


def test_a_trolley_that_counts_backward_is_not_taken_for_a_delay(tmp_path, monkeypatch):
    take = Take(record(tmp_path, scenario_at(2), ROUGH, jog, 25))
    seen = take.as_recorded()
    backward = replace(seen.motion, drives=seen.motion.drives * np.array((-1, 1, 1)))
    monkeypatch.setattr(take, "as_recorded", lambda: seen._replace(motion=backward))
    with pytest.raises(InputError, match=r"turned by -?1[78]\d°"):
        calibrate_latency(take)
