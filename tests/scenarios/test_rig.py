import re
from pathlib import Path

import pytest

from cranelab.core.errors import InputError
from cranelab.hil.signals import as_raw, is_set
from cranelab.hil.tags import Flag
from cranelab.runtime.emulator.streams import rig_keys
from cranelab.scenarios import load_scenario, site
from cranelab.scenarios.arming import objections
from cranelab.scenarios.crane import Crane
from cranelab.scenarios.document import as_yaml
from cranelab.scenarios.mission import Mission, briefing, on_rig
from cranelab.scenarios.rig import Rig
from cranelab.scenarios.rig_loading import load_rig

ROOT = Path(__file__).parents[2]
PICK, GUARDED = load_scenario("pick"), load_scenario("pick", ["perception.people=hog"])
GONE = object()


@pytest.fixture
def write(tmp_path):
    def written(changes, protocol="modbus", scenario=PICK):
        keys = rig_keys(scenario, protocol, "127.0.0.1", 1502, 8554)
        for key, value in changes.items():
            *path, last = key.split(".")
            holder = keys
            for part in path:
                holder = holder[part]
            holder.pop(last) if value is GONE else holder.update({last: value})
        (path := tmp_path / "rig.yaml").write_text(as_yaml(keys))
        return path

    return written


def refusal(path):
    with pytest.raises(InputError) as refused:
        load_rig(path)
    assert re.match(rf"{path}:\d+: ", str(refused.value))
    return str(refused.value)


def fixes(path, scenario=PICK, **mission):
    rig = load_rig(path)
    found = objections(on_rig(scenario, rig), Mission.of(rig, armed=True, **mission))
    return " ".join(f"{one.found}; {one.fix}" for one in found if one.fix)


@pytest.mark.parametrize(
    "key",
    [
        *(f"links.crane.{key}" for key in ("address_base", "word_order", "port", "unit")),
        *(f"axes.trolley.{key}" for key in ("sign", "zero_m", "travel_m", "watchdog", "status")),
        *("axes.skew.zero_deg", "axes.hoist.brake_open", "axes.gantry.position_m.scale"),
        *("axes.gantry.speed_mps.type", "crane.hoist.accel_mps2", "crane.trolley_height_m"),
        *("operator", "operator.enable", "spreader", "cameras.spreader-a.latency_ms"),
    ],
)
def test_a_real_rigs_addresses_signs_scales_and_limits_have_no_defaults(write, key):
    assert key.rpartition(".")[2] in refusal(write({key: GONE}))


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"axes.trolley.control": {"holding": 40001}}, "looks like a manual's number"),
        ({"axes.trolley.control": {"holding": 0}}, "holding is 1 to 65536"),
        ({"axes.trolley.control": {"holding": 2}}, "is also written as axes.trolley.command_mps"),
        ({"axes.gantry.unit": 1}, "is also written as axes.trolley"),
        ({"operator.enable": {"holding": 1, "bit": 5}}, "is also written as"),
        ({"operator.enable": {"fixed": 1}}, "cannot be fixed"),
        ({"outputs.alarm": {"input": 90}}, "cannot be written"),
        ({"axes.trolley.command_mps.type": "uint16"}, "needs forward and reverse"),
        ({"axes.trolley.travel_m": [5, -5]}, "the least position, and then the greatest"),
        ({"axes.trolley.sign": 0}, "1 or -1"),
        ({"axes.trolley.zero": 0}, "did you mean 'zero_m'"),
        ({"links.crane.word_ordr": "x"}, "did you mean 'word_order'"),
        ({"axes.hoist.status": {"node": "nsu=a;s=b"}}, "on modbus-tcp"),
        ({"axes.hoist.link": "plc"}, "the links are crane"),
        ({"cameras.spreader-a.source": "/dev/video0"}, "by-path"),
        ({"cameras.spreader-a.lens": "missing.yaml"}, "missing.yaml"),
        ({"cameras.spreader-a.right": [0, 1, 0]}, "right angles"),
        ({"cameras.spreader-a.position_m": [1.13, 6.26, 0.2]}, "from its own twistlock"),
        ({"cameras.front": "sim"}, "'spreader-a'"),
        ({"guarded_by": "nothing"}, "name the system"),
        ({"bench": "yes"}, "boolean"),
        ({"format": 2}, "reads rig format 1"),
    ],
)
def test_a_bad_rig_is_refused_with_its_line_and_cause(write, changes, said):
    assert said in refusal(write(changes))


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"operator.enable": {"node": "ns=2;s=Enable"}}, "index can change"),
        ({"links.crane.heartbeat": GONE}, "needs a heartbeat"),
        ({"links.crane.security": "basic256sha256"}, "needs certificate"),
        ({"links.crane.user": "me", "links.crane.password_env": "PW"}, "could read the password"),
    ],
)
def test_a_bad_opcua_rig_is_refused(write, changes, said):
    assert said in refusal(write(changes, "opcua"))


@pytest.mark.parametrize(
    "changes",
    [
        {"cameras.spreader-a.source": "rtsp://me:hunter#2@10.0.0.1/a"},
        {"cameras.spreader-a.source": "rstp:/me:hunter2@10.0.0.1/a"},
        {"cameras.spreader-a.source": "rtsp://10.0.0.1/user=me&password=hunter2"},
        {"cameras.spreader-a.source": ["rtsp://me:hunter2@10.0.0.1/a"]},
        {"cameras.spreader-a": "rtsp://me:hunter2@10.0.0.1/a"},
        {"cameras.spreader-a.password": "hunter2"},
        {"cameras.spreader-a.password_env": "hunter2"},
        {"cameras.spreader-a.source:rtsp://me:hunter2@cam/a": None},
        {"links.crane.url": "opc.tcp://me:hunter2@10.0.0.1:4840"},
    ],
)
def test_a_password_in_the_file_is_refused_and_not_repeated(write, changes):
    assert "hunter" not in refusal(write(changes, "opcua"))


def test_a_password_in_a_repeated_key_is_not_repeated(write):
    path = write({})
    path.write_text(
        path.read_text().replace("    lens:", "    source: rtsp://me:hunter2@a/b\n    lens:", 1)
    )
    assert "hunter" not in refusal(path)


def test_a_stored_rig_is_the_same_rig_however_the_file_was_saved(write):
    path = write({})
    rig = load_rig(path)
    assert Mission.model_validate_json(Mission.of(rig).model_dump_json()).rig == rig
    text = path.read_text().replace("profile: abb", "Profile: ABB").replace("\n", "\r\n")
    path.write_text(text, "utf-8-sig", newline="")
    assert load_rig(path) == rig


@pytest.mark.parametrize(("base", "first"), [(0, 0), (1, 1), (40001, 40001), (400001, 400001)])
def test_each_address_base_puts_the_first_holding_register_at_0(write, base, first):
    link = load_rig(write({})).links["crane"].model_copy(update={"address_base": base})
    assert link.on_the_wire(Flag(holding=first + 7).address) == 7


def test_output_bits_share_a_word_and_inverted_ones_are_set_when_off():
    lamp, horn = Flag(holding=3, bit=0), Flag(holding=3, bit=4, invert=True)
    values = as_raw([(lamp, True), (horn, False), (None, True)])
    assert (list(values.values()), is_set(lamp, values), is_set(horn, values)) == (
        [17],
        True,
        False,
    )


@pytest.mark.parametrize("scenario", [PICK, GUARDED])
def test_the_emulators_rig_is_fit_to_arm_and_tells_the_autopilot_the_same_crane(write, scenario):
    path = write({}, scenario=scenario)
    rig = load_rig(path)
    told, simulated = briefing(on_rig(PICK, rig), Mission.of(rig)), site.briefing(scenario)
    assert fixes(path) == ""
    assert told.spec.trolley_height_m == pytest.approx(simulated.spec.trolley_height_m)
    assert [axis.max_speed for axis in told.spec.axes][::3] == [0.25, 0.25]
    assert told.mounts.keys() == simulated.mounts.keys()
    for name, mount in told.mounts.items():
        assert mount.position_m == pytest.approx(simulated.mounts[name].position_m)


@pytest.mark.parametrize(
    ("changes", "overrides", "said"),
    [
        ({"cameras.spreader-a": "sim"}, [], "spreader-a is sim"),
        ({"cameras.spreader-b.source": "last-week.mp4"}, [], "spreader-b is a recording"),
        ({"operator": "sim"}, [], "the operator is sim"),
        ({"axes.hoist": "sim"}, [], "the hoist is sim"),
        ({}, ["perception.holes=ideal"], "the sensor is ideal"),
        ({}, ["faults=[{kind: camera_freeze}]"], "injects faults"),
    ],
)
def test_real_drives_follow_what_is_not_real_only_on_a_bench(write, changes, overrides, said):
    scenario = load_scenario("pick", overrides)
    assert said in fixes(write(changes), scenario)
    assert fixes(write(changes | {"bench": True}), scenario) == ""


@pytest.mark.parametrize(
    ("changes", "scenario", "said"),
    [
        ({"guarded_by": GONE, "bench": True}, PICK, "nothing keeps people out"),
        ({"operator.emergency_stop": GONE}, PICK, "give operator.emergency_stop"),
        ({"links.crane.heartbeat": GONE}, PICK, "give it a heartbeat.back"),
        ({"cameras.spreader-b.right": [-1, 0, 0]}, PICK, "were swapped"),
        ({"axes.gantry.command_mps.scale": 1e-6}, PICK, "does not fit in int16"),
        ({"cameras.zone-b": GONE}, GUARDED, "unseen"),
        ({"cameras.zone-b.latency_ms": 2500}, GUARDED, "unseen"),
    ],
)
def test_arming_is_refused(write, changes, scenario, said):
    assert said in fixes(write(changes, scenario=scenario))


def test_zone_cameras_stay_where_they_stand_when_the_slot_is_elsewhere(write):
    assert "unseen" in fixes(write({}, scenario=GUARDED), slot_m=(0.0, -25.0))


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples").glob("rig-*.yaml")), ids=lambda it: it.name
)
def test_the_examples_load(path):
    assert load_rig(path).by_axis.keys() == {"trolley", "gantry", "skew", "hoist"}


def test_every_key_says_what_it_means():
    schema = Rig.model_json_schema()
    scenarios = Crane.model_json_schema()["$defs"]
    sections = {name: one for name, one in schema["$defs"].items() if name not in scenarios}
    unexplained = [
        f"{name}.{key}"
        for name, section in (sections | {"Rig": schema}).items()
        for key, about in section["properties"].items()
        if "description" not in about and not (name == "RigCrane" and key in Crane.model_fields)
    ]
    assert unexplained == []
