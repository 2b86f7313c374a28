"""All that a wind file states is blown, or else named."""

import pytest

from cranelab.core.errors import InputError
from cranelab.scenarios import load_scenario
from cranelab.sim.realise.weather import true_wind


def wind(tmp_path, headings, cells, *overrides, times_s=range(30)):
    rows = "".join(f"{time_s},{cells}\n" for time_s in times_s)
    (path := tmp_path / "mast.csv").write_text(f"time_s,{headings}\n{rows}", "utf-8")
    scenario = load_scenario("pick", [f"weather.wind_file={path}", "timeout_s=20", *overrides])
    return true_wind(scenario).velocity_mps(1.0)


def test_a_wind_in_other_units_blows_the_same(tmp_path):
    assert wind(tmp_path, "Wind (km/h),from_rad", "36,1.5707963") == pytest.approx(
        (-10, 0), abs=1e-6
    )


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("WindDirection", "90"), ("gust_dir", "90"), ("风向", "90"), ("DD", "ENE"), ("u", "-3.5")],
)
def test_no_direction_is_drawn_while_a_column_may_hold_one(tmp_path, heading, cell):
    with pytest.raises(InputError, match=f"{heading} would not be used; head the direction from_"):
        wind(tmp_path, f"wind_mps,{heading}", f"10,{cell}")


@pytest.mark.parametrize(("heading", "named"), [("Sektor", "Sektor"), ("", "column 4")])
def test_a_direction_that_begins_in_a_calm_or_has_no_heading_is_named(tmp_path, heading, named):
    rows = f",time_s,wind_mps,{heading}\n0,0,0,calm\n1,200,9,NE\n"
    (path := tmp_path / "mast.csv").write_text(rows)
    with pytest.raises(InputError, match=f"from_deg, and {named} would not be used"):
        load_scenario("pick", [f"weather.wind_file={path}"])


def test_gusts_beside_means_are_not_dropped(tmp_path):
    file = ("wind_mps,from_deg,Gust (m/s)", "10,0,19")
    assert wind(tmp_path, *file) == pytest.approx((0, -10))
    with pytest.raises(InputError, match=r"the gusts in Gust \(m/s\) would not be used"):
        wind(tmp_path, *file, times_s=range(0, 300, 60))


def test_columns_that_hold_no_direction_do_no_harm(tmp_path):
    plain = wind(tmp_path, "wind_mps", "10")
    assert wind(tmp_path, "wind_mps,AirTemp,RH,site", "10,12.5,80,north quay") == plain


def test_the_scenarios_direction_settles_an_unknown_column_but_not_a_direction(tmp_path):
    from_x = "weather.wind_from_deg=90"
    assert wind(tmp_path, "wind_mps,ch3", "10,7", from_x) == pytest.approx((-10, 0))
    with pytest.raises(InputError, match="the direction in WD would not be used"):
        wind(tmp_path, "wind_mps,WD", "10,7", from_x)
    with pytest.raises(InputError, match="has directions, so leave wind_from_deg out"):
        wind(tmp_path, "wind_mps,from_deg", "10,7", from_x)


@pytest.mark.parametrize(
    ("times_s", "gap"),
    [
        ([*range(10), *range(3609, 3620)], "3600 s, 9 s after"),
        ([*range(10), *range(21, 30)], "12 s, 9 s after"),
        ([0, 600, 1200], "600 s, 0 s after"),
    ],
)
def test_a_long_gap_is_refused(tmp_path, times_s, gap):
    with pytest.raises(InputError, match=f"a gap of {gap}"):
        wind(tmp_path, "wind_mps", "10", times_s=times_s)


@pytest.mark.parametrize("times_s", [[0, 1, 2, 6, 7, 15, 20], [*range(21), 3600], [0, 200]])
def test_a_few_lost_rows_a_gap_after_the_run_and_a_typed_ramp_are_taken(tmp_path, times_s):
    assert wind(tmp_path, "wind_mps,from_deg", "10,0", times_s=times_s) == pytest.approx((0, -10))
