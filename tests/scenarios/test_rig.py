import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cranelab.core.axes import MAIN_AXES
from cranelab.core.errors import InputError, MachineError
from cranelab.hil.signals import as_raw, is_set
from cranelab.hil.tags import Flag
from cranelab.runtime.emulator.streams import rig_keys
from cranelab.scenarios import load_scenario
from cranelab.scenarios.arming import objections
from cranelab.scenarios.crane import Crane
from cranelab.scenarios.document import as_yaml
from cranelab.scenarios.jobs import job_findings, with_job
from cranelab.scenarios.layout import drawn_block
from cranelab.scenarios.mission import Mission, on_rig
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.nominal_guard import with_a_rigs_poles
from cranelab.scenarios.rig import Rig
from cranelab.scenarios.rig_loading import load_rig
from cranelab.scenarios.safeguards import stated_safeguards
from cranelab.scenarios.survey import surveys

ROOT = Path(__file__).parents[2]
PICK, GUARDED = load_scenario("pick"), load_scenario("pick", ["perception.people=hog"])
GONE = object()
REAL = {"guarded_by": "the fence and its gate interlock"}
ONE_AXIS = {f"axes.{name}": "sim" for name in ("gantry", "skew", "hoist")}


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
        ({"spreader.rope_load_n": {"fixed": 0}}, "spreader.rope_load_n cannot be fixed"),
        ({"spreader.landed": {"fixed": 1}}, "spreader.landed.0 cannot be fixed"),
        ({"outputs.alarm": {"input": 90}}, "cannot be written"),
        ({"axes.trolley.command_mps.type": "uint16"}, "needs forward and reverse"),
        ({"axes.trolley.travel_m": [5, -5]}, "the least position, and then the greatest"),
        ({"axes.trolley.sign": 0}, "1 or -1"),
        ({"axes.trolley.zero": 0}, "did you mean 'zero_m'"),
        ({"links.crane.word_ordr": "x"}, "did you mean 'word_order'"),
        ({"axes.hoist.status": {"node": "nsu=a;s=b"}}, "on modbus-tcp"),
        ({"links.crane.url": "opc.tcp://127.0.0.1:1"}, "links.crane: modbus-tcp takes no url"),
        ({"links.crane.protocol": "s8"}, "links.crane.protocol should be 'modbus-tcp', "),
        ({"links.crane.protocol": GONE}, "links.crane.protocol is missing"),
        ({"links.crane": "modbus"}, "links.crane should be a set of keys"),
        ({"links.crane.port": 70_000}, "links.crane.port should be less than"),
        ({"links.crane.heartbeat.back": {"coil": -1}}, "links.crane.heartbeat.back.coil should"),
        ({"axes.hoist.link": "plc"}, "the links are crane"),
        ({"cameras.spreader-a.source": "/dev/video0"}, "by-path"),
        ({"cameras.spreader-a.lens": "missing.yaml"}, "missing.yaml"),
        ({"cameras.spreader-a.right": [0, 1, 0]}, "right angles"),
        ({"cameras.spreader-a.position_m": [1.13, 6.26, 0.2]}, "from its own twistlock"),
        ({"cameras.front": "sim"}, "'spreader-a'"),
        ({"cameras.spreader-a.beacon_px": [5, 5]}, "only for a zone camera"),
        ({"cameras.spreader-a.pixel_format": "mjpeg"}, "only for a USB camera"),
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


@pytest.mark.parametrize("protocol", ["modbus", "opcua"])
def test_a_rig_leaves_out_its_skew_axis_only_if_its_crane_has_none(write, protocol):
    unturning = load_scenario("pick", ["crane.skew=none", "perception.people=hog"])
    path = write({}, protocol, unturning)
    rig = load_rig(path)
    nominal = nominal_config(on_rig(PICK, rig), Mission.of(rig))
    assert list(rig.by_axis) == list(nominal.crane.axes) == ["trolley", "gantry", "hoist"]
    assert (fixes(path), Rig.model_validate(rig.stored()).axes) == ("", rig.axes)
    assert "give skew, or set crane.skew to none" in refusal(write({"axes.skew": GONE}, protocol))
    assert "since crane.skew is none" in refusal(write({"crane.skew": "none"}, protocol))


@pytest.mark.parametrize("is_simulated", [False, True])
def test_a_side_shift_is_counted_on_only_where_it_can_be_commanded(write, is_simulated):
    changes = {"crane.side_shift_mm": 200} | ({"axes.trolley": "sim"} if is_simulated else {})
    rig = load_rig(write(changes))
    scenario, mission = on_rig(PICK, rig), Mission.of(rig)
    axes = nominal_config(scenario, mission).crane.axes
    is_told = any(found.part == "side shift" for found in objections(scenario, mission))
    assert ("side_shift" in axes, is_told) == (is_simulated, not is_simulated)
    assert (axes.horizontal[0].lag_s < axes.trolley.lag_s) == is_simulated


@pytest.mark.parametrize("scenario", [PICK, GUARDED])
def test_the_emulators_rig_is_fit_to_arm_and_tells_the_autopilot_the_same_crane(write, scenario):
    path = write({}, scenario=scenario)
    rig = load_rig(path)
    nominal, simulated = (
        nominal_config(on_rig(PICK, rig), Mission.of(rig)),
        nominal_config(scenario),
    )
    assert fixes(path) == ""
    assert nominal.crane.trolley_height_m == pytest.approx(simulated.crane.trolley_height_m)
    assert [axis.max_speed for axis in nominal.crane.axes.main][::3] == [0.25, 0.25]
    assert nominal.mounts.keys() == simulated.mounts.keys()
    for name, mount in nominal.mounts.items():
        assert mount.position_m == pytest.approx(simulated.mounts[name].position_m)


@pytest.mark.parametrize(
    ("changes", "overrides", "said"),
    [
        ({"cameras.spreader-a": "sim"}, [], "spreader-a is sim"),
        ({"cameras.spreader-b.source": "last-week.mp4"}, [], "spreader-b is a recording"),
        ({"operator": "sim"} | ONE_AXIS, [], "the operator is sim"),
        ({"axes.hoist": "sim"}, [], "the hoist is sim"),
        ({}, ["perception.holes=ideal"], "the sensor is ideal"),
        ({}, ["faults=[{kind: camera_freeze}]"], "injects faults"),
    ],
)
def test_real_drives_follow_what_is_not_real_only_on_a_bench(write, changes, overrides, said):
    scenario = load_scenario("pick", overrides)
    assert said in fixes(write(changes | REAL), scenario)
    assert fixes(write(changes | REAL | {"bench": True}), scenario) == ""


@pytest.mark.parametrize(
    ("changes", "scenario", "said"),
    [
        ({"guarded_by": GONE, "bench": True}, PICK, "nothing keeps people out"),
        ({"operator.emergency_stop": GONE}, PICK, "give operator.emergency_stop"),
        ({"guarded_by": GONE}, GUARDED, "not the wheels"),
        ({"operator": "sim", "bench": True}, PICK, "no one holds an enable"),
        (
            {"links.crane.heartbeat": GONE, "spreader.lock": GONE, "spreader.unlock": GONE},
            PICK,
            "give it a heartbeat.back",
        ),
        ({"links.crane.heartbeat.out": GONE, "bench": True}, PICK, "keep the last command"),
        ({"links.crane.heartbeat.out": {"holding": 9, "unit": 1}}, PICK, "keep the last command"),
        ({"spreader.unlock": GONE}, PICK, "give the PLC a separate request"),
        ({"cameras.spreader-a": "sim", "bench": True}, PICK, "it streams no spreader-a"),
        ({"cameras.zone-a.reference": GONE}, GUARDED, "turned, or swapped"),
        ({"cameras.spreader-b.right": [-1, 0, 0]}, PICK, "were swapped"),
        ({"axes.gantry.command_mps.scale": 1e-6}, PICK, "does not fit in int16"),
        ({"cameras.zone-b": GONE}, GUARDED, "unseen"),
        ({"cameras.zone-b.latency_ms": 2500}, GUARDED, "unseen"),
    ],
)
def test_arming_is_refused(write, changes, scenario, said):
    assert said in fixes(write(changes, scenario=scenario))


@pytest.mark.parametrize(
    "words",
    [
        *("no guard", "TODO: ask", "      ", "nothing", "None yet", "Not guarded", "to be decided"),
        *("tbd by site", "??????", "<the guard>", "------", "unknown", "n/a here", "xxxxxx"),
        *("no_guard", "TODO_ask", "there is none", "missing", "unfenced", "the zone cameras"),
    ],
)
def test_words_that_name_no_guard_open_and_do_not_arm(write, words):
    assert "which is no guard" in fixes(write({"guarded_by": words}))


@pytest.mark.parametrize(
    "words",
    [
        "No. 3 gate interlock",
        "no-entry fence",
        "north fence",
        "安全围栏及门联锁",
        "task card 7",
        "Test bench cover",
        "no access fence",
        "Not-Halt-Kreis und Zaun",
        "the fence, and the zone cameras",
    ],
)
def test_a_guard_may_be_named_in_any_words(write, words):
    assert fixes(write({"guarded_by": words})) == ""


def test_a_plain_modbus_plc_needs_an_outgoing_heartbeat(write):
    fixed = {"timeout_ms": {"fixed": 200}, "action": {"fixed": 1}, "braked_stop": [1]}
    plain = {"profile": "plain", "unit": 5, "watchdog": fixed, "control": GONE, "status": GONE}
    for name, at in (("command_mps", 51), ("speed_mps", 52), ("position_m", 53)):
        plain[name] = {"holding": at, "type": "int16", "scale": 0.001}
    plc = {f"axes.trolley.{key}": value for key, value in plain.items()}
    plc |= {"spreader.lock": GONE, "spreader.unlock": GONE}
    assert fixes(write(plc)) == ""
    assert "keep the last command" in fixes(write(plc | {"links.crane.heartbeat.out": GONE}))


def test_a_status_word_on_the_same_plc_excuses_no_heartbeat(write):
    plain = {"profile": "plain", "control": GONE, "status": GONE, "unit": 2}
    for name, at in (("command_mps", 51), ("speed_mps", 52), ("position_m", 53)):
        plain[name] = {"holding": at, "type": "int16", "scale": 0.001}
    changes = {f"axes.trolley.{key}": value for key, value in plain.items()}
    assert "keep the last command" in fixes(write(changes))


def test_a_commanded_opcua_plc_needs_a_heartbeat(write):
    assert "keep the last command" in fixes(write({"links.crane.heartbeat": GONE}, "opcua"))


@pytest.mark.parametrize("task", ["stack", "cycle"])
def test_a_set_down_needs_the_unlock_request_unless_the_driver_turns_the_twistlocks(write, task):
    scenario = load_scenario(task)
    assert "unlock" not in fixes(write({}), scenario)
    assert "has `lock` but cannot unlock" in fixes(write({"spreader.unlock": GONE}), scenario)
    assert "but the driver locks" in fixes(write({"spreader.lock": GONE}), scenario)
    assert "unlock" not in fixes(write({"spreader.lock": GONE, "spreader.unlock": GONE}), scenario)


def test_an_unlock_request_on_a_drive_needs_a_heartbeat_to_clear_it(write):
    on_the_hoist = {"spreader.unlock": {"holding": 30, "bit": 0, "unit": 4}}
    assert "keep the last command" in fixes(write(on_the_hoist))


def test_arming_shows_both_keys_on_one_line(write):
    rig = load_rig(write({"guarded_by": "the fence\nand its gate\n", "bench": True}))
    assert re.fullmatch("bench: true.*the fence and its gate", stated_safeguards(rig))


def danger_m(path, scenario=GUARDED):
    nominal = on_its_rig(path, scenario)
    spec, guard = nominal.crane, nominal.guard
    return guard.danger_m(spec.axes)


def test_a_drives_delay_and_its_links_timeout_enlarge_the_zone_by_a_walk_and_the_travel(write):
    def delayed(delay_ms, timeout_ms):
        delays = {f"axes.{name}.delay_ms": delay_ms for name in MAIN_AXES}
        return danger_m(write(delays | {"links.crane.timeout_ms": timeout_ms}, scenario=GUARDED))

    # A walker at 1.6 m/s, and the trolley's 0.25 m/s with the gantry's two thirds of that.
    closing_mps = 1.6 + math.hypot(0.25, 0.25 * 2 / 3)
    assert delayed(400, 20) - delayed(0, 20) == pytest.approx(0.4 * closing_mps, abs=0.005)
    assert delayed(0, 80) - delayed(0, 20) == pytest.approx(0.06 * closing_mps, abs=0.005)


def test_no_key_shrinks_a_rigs_zone_below_the_standards(write):
    shrunk = load_scenario("pick", ["guard={approach_mps: 0.5, clearance_m: 0.85, sway_m: 0}"])
    assert danger_m(path := write({}, scenario=GUARDED), shrunk) == danger_m(path)


def with_neighbours(path, top_m, *overrides):
    rig = load_rig(path)
    tags = {"x_m": 0, "y_m": 0, "top_m": 5.182, "length_ft": 40, "gross_kg": 20_000}
    scenario = on_rig(load_scenario("pick", overrides), rig)
    return with_job(scenario, Mission.of(rig, armed=True), {}, tags | {"neighbours_top_m": top_m})


def test_the_plcs_stack_heights_hide_roofs_from_the_zone_cameras(write):
    def roofs_in_sight(top_m):
        scenario, mission = with_neighbours(write({}, scenario=GUARDED), top_m)
        looked = surveys(nominal_config(scenario, mission)).values()
        return sum(np.count_nonzero(survey.places_m[:, 2] > 5) for survey in looked)

    assert roofs_in_sight(12.955) < roofs_in_sight(5.182) / 2


def on_its_rig(path, scenario):
    rig = load_rig(path)
    return nominal_config(on_rig(scenario, rig), Mission.of(rig))


@pytest.mark.parametrize("people", ["hog", "ideal"])
def test_what_a_rig_is_given_owes_nothing_to_the_seed_the_errors_or_the_true_start(write, people):
    guarded = [f"perception.people={people}", "yard.tier=1"]  # low, so that roofs are in sight
    one = load_scenario("pick", guarded, seed=1)
    changes = [
        "errors={rope_length_m: 1, height_mm: 200}",
        "start={offset_m: [-1, 1], skew_deg: 0}",
    ]
    other = load_scenario("pick", [*guarded, *changes], seed=2)
    assert nominal_config(one).site != nominal_config(other).site  # as simulated, they do differ

    rig = load_rig(write({}, scenario=one))
    mission, pair = Mission.of(rig, armed=True), (on_rig(one, rig), on_rig(other, rig))
    first, second = (nominal_config(scenario, mission) for scenario in pair)
    assert first == second
    np.testing.assert_equal(surveys(first), surveys(second))
    findings = [[*objections(it, mission), *job_findings(it, mission, {})] for it in pair]
    assert findings[0] == findings[1]


def test_a_rig_takes_the_safe_side_of_every_height_that_a_stack_may_have(write):
    scenario = load_scenario("pick", ["perception.people=hog", "yard.tier=1"])
    nominal = on_its_rig(write({}, scenario=scenario), scenario)
    outer_m = {stack.top_m for stack in nominal.site.stacks if abs(stack.place.x_m) > 4}
    assert outer_m == {2 * 2.591}

    def rows(points_m):
        return set(map(tuple, points_m.round(6)))

    of_the_rig, heights_m = surveys(nominal), set()
    for seed in (1, 2):  # two of the yards that it may be
        block = drawn_block(scenario.model_copy(update={"seed": seed}))
        for camera, known in surveys(replace(nominal, block=block)).items():
            assert rows(known.places_m) <= rows(of_the_rig[camera].places_m)
            heights_m |= set(known.places_m[:, 2])
    assert heights_m == {0, 2.591, 2 * 2.591}


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("worker-in-fog", ["faults=[]", "expect={}"]),  # injected faults are for a bench only
        ("pick", ["perception.people=ideal"]),
        ("pick", ["perception.people=ideal", "start.offset_m=[-1, 1]"]),
    ],
)
def test_the_emulators_guarded_rig_arms_and_knows_where_its_cameras_are(tmp_path, name, overrides):
    scenario = load_scenario(name, overrides)
    served = with_a_rigs_poles(scenario)
    keys = rig_keys(served, "modbus", "127.0.0.1", 1502, 8554, 1503)
    (path := tmp_path / "rig.yaml").write_text(as_yaml(keys))
    assert fixes(path, scenario) == ""
    ours, theirs = on_its_rig(path, scenario).guard, nominal_config(served).guard
    np.testing.assert_allclose(
        [one.position_m for one in ours.cameras], [one.position_m for one in theirs.cameras]
    )


@pytest.mark.parametrize(("top_m", "tiers"), [(7.77, (0, 3)), (2.59, (0, 1)), (0, (0, 0))])
def test_the_plcs_heights_never_fill_a_lane_that_the_plan_has_open(write, top_m, tiers):
    scenario, _ = with_neighbours(write({}), top_m, "yard.neighbour_tiers=[0, 2]")
    assert scenario.yard.neighbour_tiers == tiers


def test_modbus_tcp_takes_unit_0_and_a_serial_line_does_not(write):
    assert load_rig(write({"axes.trolley.unit": 0})).axes.trolley.control.address.unit == 0
    rtu = {"protocol": "modbus-rtu", "device": "/dev/ttyS0", "baud": 9600, "parity": "even"}
    rtu |= {"stop_bits": 1, "host": GONE, "port": GONE}
    changes = {f"links.crane.{key}": value for key, value in rtu.items()}
    assert "broadcast" in refusal(write(changes | {"axes.trolley.unit": 0}))


def test_a_key_frame_setting_is_no_login(write):
    source = "rtsp://10.0.0.1/axis-media/media.amp?videocodec=h264&videokeyframeinterval=15"
    assert (
        load_rig(write({"cameras.spreader-a.source": source})).spreader_cameras[0].source == source
    )
    assert "login" in refusal(write({"cameras.spreader-a.source": f"{source}&apikey=1"}))


def test_a_stored_rig_file_opens_and_is_told_what_it_lacks():
    said = fixes(ROOT / "tests" / "stored" / "format-1" / "rig" / "rig.yaml")
    assert "in spreader.unlock" in said


def test_zone_cameras_stay_where_they_stand_when_the_slot_is_elsewhere(write):
    assert "unseen" in fixes(write({}, scenario=GUARDED), slot_m=(0.0, -25.0))


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples").glob("rig-*.yaml")), ids=lambda it: it.name
)
def test_the_examples_load(path):
    assert load_rig(path).by_axis.keys() == {"trolley", "gantry", "skew", "hoist"}
    assert fixes(path) == ""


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


@pytest.mark.parametrize(("top_m", "neighbours_top_m"), [(2.591, 2.591), (5.182, 7.773)])
def test_a_cycle_is_refused_if_the_plcs_stacks_are_not_the_scenarios(
    write, top_m, neighbours_top_m
):
    rig = load_rig(write({}))
    cycle, mission = on_rig(load_scenario("pick", ["task=cycle"]), rig), Mission.of(rig)
    tags = {"x_m": 0, "y_m": 0, "length_ft": 40, "gross_kg": 9000}
    with pytest.raises(MachineError, match="a cycle travels by the scenario's stacks"):
        with_job(cycle, mission, {}, tags | {"top_m": top_m, "neighbours_top_m": neighbours_top_m})
    agreed = with_job(cycle, mission, {}, tags | {"top_m": 5.182, "neighbours_top_m": 0})
    assert nominal_config(*agreed).legs[1].landing.top_m == pytest.approx(5.182)
