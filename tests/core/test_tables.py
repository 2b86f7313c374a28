import pytest

from cranelab.core.errors import InputError
from cranelab.core.tables import read_columns

CLEAN = "time_s,speed_mps,note\n0,1.5,a\n0.25,-2,b\n"


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "table.csv").write_text(text, encoding, newline="")
    columns = read_columns(path, ("time_s", "speed_mps"), ("from_deg",))
    return {name: values.tolist() for name, values in columns.items()}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace("\n", "\r\n"), "utf-8"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace(",", "\t").upper(), "utf-8"),
        (CLEAN.replace(",", ";").replace(".", ","), "utf-8"),
        ("Grúa 7, enero\n\n" + CLEAN.replace("\n", "\n,,\n"), "cp1252"),
        ('"speed_mps", "time_s"\n"1,5", 0\n-2, "0,25"', "utf-8"),
        ("time_s;speed_mps\n0;1,500\n0,250;-2\n", "utf-8"),
        ("# Time (s),Speed [mps]\n0,1.5\n0.25,−2\n", "utf-8"),
        ("Time (s),Speed (mps)\n" + CLEAN, "utf-8"),
        ("time (s),time_s,speed_mps\n7,0,1.5\n8,0.25,-2\n", "utf-8"),
        (CLEAN + "0.25,-0.5,Total:\n", "utf-8"),
        (CLEAN.replace(",a", ",sum").replace(",b", ",sum"), "utf-8"),
        (CLEAN.replace(",a", ',"gusts,\n3, perhaps 4"'), "utf-8"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == {"time_s": [0, 0.25], "speed_mps": [1.5, -2]}


@pytest.mark.parametrize("heading", ["From deg", "from (deg)", "# from_deg"])
def test_an_optional_column_is_not_lost_to_its_spelling(tmp_path, heading):
    assert read(tmp_path, f"{heading},time_s,speed_mps\n270,0,1\n")["from_deg"] == [270]


@pytest.mark.parametrize(
    ("heading", "name", "value"),
    [
        ("Speed (m/s)", "speed_mps", 36),
        ("Speed [km/h]", "speed_mps", 10),
        ("speed_kn", "speed_mps", 18.52),
        ("speed mph", "speed_mps", 16.09344),
        ("Speed (m/min)", "speed_mps", 0.6),
        ("From (°)", "from_deg", 36),
        ("from_mrad", "from_deg", 2.062648),
        ("Z (mm)", "z_m", 0.036),
    ],
)
def test_a_unit_in_a_heading_is_converted(tmp_path, heading, name, value):
    (path := tmp_path / "table.csv").write_text(f"Time (ms),{heading}\n250,36\n", "utf-8")
    columns = read_columns(path, ["time_s"], [name])
    assert (columns["time_s"][0], columns[name][0]) == pytest.approx((0.25, value))
    assert not columns.unused


def test_columns_that_are_not_used_are_kept_by_name(tmp_path):
    rows = "time_s,time_ms,From (gon),Empty,\n0,0,,,\n1,1000,50,,\n"
    (path := tmp_path / "table.csv").write_text(rows)
    columns = read_columns(path, ["time_s"], ["from_deg"])
    assert list(columns) == ["time_s"]
    assert columns.unused == {"time_ms": {"0", "1000"}, "From (gon)": {"50"}}


def test_a_semicolon_settles_that_a_comma_marks_decimals(tmp_path):
    assert read(tmp_path, "time_s;speed_mps\n0;5,250\n")["speed_mps"] == [5.25]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("time_s,speed\n0,1\n", ":1: no column is headed speed_mps"),
        ("Mast 4\nZeit;v [m/s]\n0,5;1,5\n", r":2: .* has Zeit, v \[m/s\]; it needs time_s, speed_"),
        ("time_s,speed_kn,speed_kmh\n0,1,2\n", "two columns for speed_mps, 'speed_kn' and"),
        ("time_s,speed_mps\n0,1\n0,5,1,5\n", ":3: 4 values under 2 headings"),
        ("time_s\tspeed_mps\n1,250\t3\n", ":2: a comma here could mark decimals or thousands"),
        ("time_s;speed_mps\n1,250;3.5\n", ":2: a comma here could mark decimals or thousands"),
        ("time_s;speed_mps\n1.250,5;3\n", ":2: time_s .* leave out the mark between thousands"),
        (CLEAN.replace(",a", ',"a'), ":2: a quote here is not closed"),
        (CLEAN.replace(",a", ',"').replace(",b", ',"'), ":2: a quote here is not closed"),
        ("time_s,speed_mps\n0,nan\n", ":2: speed_mps should be a number"),
        ("time_s,speed_mps\n0\n", ":2: speed_mps should be a number, not empty"),
        ("time_s,speed_mps\n", "no rows"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, text)
