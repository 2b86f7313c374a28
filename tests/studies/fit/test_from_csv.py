"""Tables of a crane's signals, good and bad."""

import numpy as np
import pytest

from cranelab.core.errors import InputError
from cranelab.studies.fit.from_csv import read_csv
from tests.studies.fit.logs import write

TIME_S = np.arange(50) / 10
GOOD = {
    "time_s": TIME_S,
    "rope_length_m": np.full(50, 10.0),
    "gantry_position_m": TIME_S / 2,
    "gantry_sway_deg": np.full(50, 3.0),
}


def test_one_axis_is_enough_and_a_clock_starts_at_zero(tmp_path):
    table = {name: GOOD[name] for name in ("gantry_position_m", "gantry_sway_deg")}
    log = read_csv(write(tmp_path, table | {"time_s": TIME_S + 1.8e9}), rope_m=8)
    assert list(log.axes) == ["gantry"]
    assert (log.axes["gantry"].sway_unit, log.rope_m.values[-1]) == ("deg", 8)
    assert log.axes["gantry"].sway.time_s == pytest.approx(TIME_S, abs=1e-6)
    assert log.axes["gantry"].command_mps == "no column gantry_command_mps"


def test_other_units_are_converted_and_other_columns_are_named(tmp_path):
    table = {
        "time_ms": 1000 * TIME_S,
        "Rope length (ft)": np.full(50, 50.0),
        "gantry_position_mm": 500 * TIME_S,
        "gantry_sway_rad": np.full(50, np.pi / 60),
        "gantry_command_pct": np.full(50, 40.0),
    }
    log = read_csv(write(tmp_path, table))
    gantry = log.axes["gantry"]
    assert np.array(gantry.position_m) == pytest.approx(np.array([TIME_S, TIME_S / 2]))
    assert (gantry.sway.values[0], log.rope_m.values[0]) == pytest.approx((3, 15.24), rel=1e-4)
    assert log.notes == ("These columns were not used: gantry_command_pct.",)


def test_only_the_longest_stretch_is_used(tmp_path):
    log = read_csv(write(tmp_path, GOOD | {"time_s": TIME_S + 5 * (TIME_S >= 1)}))
    assert log.axes["gantry"].position_m.time_s[[0, -1]] == pytest.approx([6, 9.9])
    assert "only 6.0 to 9.9 s" in log.notes[0]


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"time_s": TIME_S % 3}, "row 31 of the data: time_s goes back from 2.9 to 0.0"),
        ({"time_s": TIME_S * 1000}, "is time_s in seconds"),
        ({"time_s": TIME_S * 100}, "is time_s in seconds"),
        ({"rope_length_m": None}, "or else --rope-m"),
        ({"rope_length_m": np.full(50, 12_000)}, "a rope of 12000 m"),
        ({"gantry_position_m": None}, "needs a column gantry_position_m"),
        ({"gantry_position_m": None, "gantry_sway_deg": None}, "no column is headed"),
        ({"gantry_position_m": None, "Pos": TIME_S}, "It has time_s, .*, Pos"),
        ({"gantry_position_m": 500 * TIME_S}, "500 m/s.* millimetres.* gantry_position_mm"),
        ({"gantry_sway_m": TIME_S}, "not both"),
        ({"gantry_sway_deg": None, "gantry_sway_m": 100 * TIME_S}, "0.1 s in: .* check its unit"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, change, why):
    table = {name: values for name, values in (GOOD | change).items() if values is not None}
    with pytest.raises(InputError, match=f"log.csv.*{why}"):
        read_csv(write(tmp_path, table))
