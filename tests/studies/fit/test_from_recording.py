"""A simulated crane comes back from its recording's ticks."""

import statistics
from dataclasses import replace

import pytest

from cranelab.core.errors import InputError
from cranelab.results.export import export
from cranelab.results.recording import Recorder, Recording
from cranelab.runtime.simulation import Simulation
from cranelab.scenarios import load_scenario
from cranelab.scenarios.mission import Mission
from cranelab.scenarios.rig_loading import load_rig
from cranelab.studies.fit.study import fit
from tests.studies.fit.logs import reasons

PICK = ("errors=none", "perception.holes=ideal", "controller=pid", "timeout_s=25")
CRANE = (
    "crane.rope_offset_m=0.8",
    "crane.sway_damping_ratio=0.015",
    "crane.trolley.lag_ms=200",
    "crane.trolley.delay_ms=80",
)


def simulated(seed):
    with Simulation(load_scenario("pick", [*PICK, *CRANE], seed=seed)) as simulation:
        return [simulation.step() for _ in range(25 * 50)]


@pytest.fixture(scope="module")
def ticks():
    return simulated(1)


def recorded(folder, ticks, mission=None):
    """With no truth, and a scenario that does not hold the answer."""
    with Recorder(folder / "run.mcap", load_scenario("pick", PICK), mission) as recorder:
        for tick in ticks:
            recorder.record(tick, None)
    return folder / "run.mcap"


def test_the_crane_comes_back_though_the_estimator_saw_no_sway(tmp_path):
    def blinded(tick):
        if (estimate := tick.status.estimate) is None:
            return tick
        blind = replace(estimate, error=(0, 0, 0), sway=(0, 0, estimate.sway[2]))
        return replace(tick, status=replace(tick.status, estimate=blind))

    def fitted(seed):
        (folder := tmp_path / str(seed)).mkdir()
        return fit(recorded(folder, map(blinded, simulated(seed))), folder / "out").values

    # One fit's offset scatters by 0.07 m, so only a mean can show a bias of 0.1 m.
    fits = [fitted(seed) for seed in range(1, 6)]
    found = {name: statistics.fmean(one[name] for one in fits) for name in fits[0]}
    assert found["rope_offset_m"] == pytest.approx(0.8, abs=0.1)
    assert found["sway_damping_ratio"] == pytest.approx(0.015, rel=0.15)
    assert found["trolley.lag_ms"] + found["trolley.delay_ms"] == pytest.approx(280, abs=15)
    assert found["trolley.delay_ms"] == pytest.approx(80, abs=40)


def test_a_shadow_run_shows_no_lag(tmp_path, ticks):
    mission = Mission.of(load_rig("examples/rig-plc.yaml"), armed=False)
    found = fit(recorded(tmp_path, ticks, mission), tmp_path / "out")
    assert set(found.values) == {"rope_offset_m", "sway_damping_ratio"}
    assert reasons(found).count("shadow run") == 2


def test_an_export_shows_the_same_drives_and_no_sway(tmp_path, ticks):
    recording = recorded(tmp_path, ticks)
    export(recording, tmp_path / "run.csv")
    direct, exported = fit(recording, tmp_path / "a"), fit(tmp_path / "run.csv", tmp_path / "b")
    assert exported.values["trolley.lag_ms"] == pytest.approx(
        direct.values["trolley.lag_ms"], abs=1
    )
    assert "rope_offset_m" not in exported.values


def test_a_recording_that_was_cut_short_is_fitted_with_its_damage_named(tmp_path, ticks):
    content = (path := recorded(tmp_path, ticks)).read_bytes()
    path.write_bytes(content[: len(content) * 3 // 4])
    assert any("it is cut short" in note for note in fit(path, tmp_path / "out").notes)


def test_a_recording_without_readings_is_refused(tmp_path, ticks):
    recording = recorded(tmp_path, [replace(tick, telemetry=None) for tick in ticks[:50]])
    assert len(list(Recording(recording))) == 50
    with pytest.raises(InputError, match="under 20 readings"):
        fit(recording, tmp_path / "out")
