import pytest

from cranelab.core.errors import InputError
from cranelab.hil.calibration.lens_files import as_opencv_yaml
from cranelab.runtime.calibration.changes import write_copy
from cranelab.scenarios.rig_loading import load_rig
from tests.hil.calibration import drawn, recordings

TEXT = recordings.rig_text(recordings.scenario_at(2), recordings.Wrong())
SHARED = (
    TEXT.partition("cameras:")[0]
    + """\
Cameras:
  Zone-A: &pole
    source: rtsp://127.0.0.1/a
    lens: lens.yaml
    Latency_MS: &late 80
    position_m: [1, 2, 8]  # by eye
    forward: [0, 1, -1]
    right: [1, 0, 0]
  zone-b:
    <<: *pole
    source: rtsp://127.0.0.1/b
  zone-c: {<<: *pole, source: "rtsp://127.0.0.1/c", Latency_MS: *late}
"""
)


@pytest.fixture
def rig(tmp_path):
    (tmp_path / "lens.yaml").write_text(as_opencv_yaml(drawn.LENS, 0.2))
    (tmp_path / "rig.yaml").write_bytes(b"\xef\xbb\xbf" + SHARED.replace("\n", "\r\n").encode())
    return tmp_path / "rig.yaml"


def test_only_the_changed_lines_differ(tmp_path):
    (tmp_path / "rig.yaml").write_text(TEXT)
    write_copy(tmp_path / "rig.yaml", tmp_path / "new.yaml", {("axes", "hoist", "zero_m"): 0.7})
    assert (tmp_path / "new.yaml").read_text() == TEXT.replace("zero_m: 0.5 ", "zero_m: 0.7 ")


@pytest.mark.parametrize("changed", ["zone-a", "zone-b"])
def test_a_change_to_a_shared_section_reaches_only_its_own_camera(rig, changed):
    changes = {
        ("cameras", changed, "latency_ms"): 95,
        ("cameras", changed, "position_m"): [3, 4, 9],
    }
    write_copy(rig, rig.with_name("new.yaml"), changes)
    cameras = load_rig(rig.with_name("new.yaml")).cameras
    found = {name: (one.latency_ms, one.position_m) for name, one in cameras.items()}
    assert found == dict.fromkeys(cameras, (80, (1, 2, 8))) | {changed: (95, (3, 4, 9))}
    assert "# by eye" in rig.with_name("new.yaml").read_text()


def test_axes_that_are_one_alias_get_their_own_zeros(tmp_path):
    before, rest = TEXT.split("  gantry:\n")
    text = before.replace("  trolley:\n", "  trolley: &axis\n") + "  gantry: *axis\n"
    (tmp_path / "rig.yaml").write_text(text + rest[rest.index("  skew:\n") :])
    write_copy(tmp_path / "rig.yaml", tmp_path / "new.yaml", {("axes", "trolley", "zero_m"): 5.0})
    axes = load_rig(tmp_path / "new.yaml").axes
    assert (axes.trolley.zero, axes.gantry.zero) == (5, 2)


@pytest.mark.parametrize(
    ("name", "latency_ms", "cause"),
    [("elsewhere/new.yaml", 95, "put the copy beside it"), ("new.yaml", -1, "would not load")],
)
def test_a_copy_that_would_not_work_is_not_left_behind(rig, name, latency_ms, cause):
    (rig.parent / "elsewhere").mkdir()
    with pytest.raises(InputError, match=cause):
        write_copy(rig, rig.parent / name, {("cameras", "zone-a", "latency_ms"): latency_ms})
    assert not (rig.parent / name).exists()


def test_the_original_is_never_overwritten(rig):
    before = rig.read_bytes()
    with pytest.raises(InputError, match="already exists"):
        write_copy(rig, rig, {("cameras", "zone-a", "latency_ms"): 95})
    assert rig.read_bytes() == before
