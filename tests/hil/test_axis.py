"""One ABB drive, fed the words that it would show."""

from cranelab.hil.axis import DrivenAxis
from cranelab.hil.profiles import Abb
from cranelab.runtime.emulator.streams import rig_keys
from cranelab.scenarios import load_scenario
from cranelab.scenarios.nominal_crane import crane_spec
from cranelab.scenarios.rig import Rig

PICK = load_scenario("pick")
RIG = Rig.model_validate(rig_keys(PICK, "modbus", "127.0.0.1", 1502, 8554))
CONFIG = RIG.by_axis["trolley"]
READY, RUNNING, HELD_OFF = 0x0231, 0x0237, 0x0210
TICK_S = 0.02


class Bench:
    def __init__(self):
        self.axis = DrivenAxis(CONFIG, crane_spec(PICK).axes.trolley, 0.0)
        self.now_s = self.position_m = 0.0

    def run(self, for_s, status, speed_mps=0.0, *, power):
        """The first fault, and the last control word."""
        faults = []
        for _ in range(round(for_s / TICK_S)):
            self.now_s += TICK_S
            self.position_m += speed_mps * TICK_S
            values = {
                CONFIG.status.address: status,
                CONFIG.brake_open.address: status == RUNNING,
                CONFIG.speed.address: speed_mps / CONFIG.speed.scale,
                CONFIG.position.address: self.position_m / CONFIG.position.scale,
            }
            faults.append(self.axis.observe(self.now_s, self.now_s, values))
            outputs = self.axis.command(self.now_s, 0.0, power=power)
        word = next(value for tag, value in outputs if tag is CONFIG.control)
        return next(filter(None, faults), ""), word


def test_an_axis_that_runs_away_is_not_kept_running():
    bench = Bench()
    assert bench.run(0.5, RUNNING, power=True) == ("", Abb.RUN)
    fault, _ = bench.run(0.3, RUNNING, 0.5, power=True)
    assert "departs from its command" in fault
    assert bench.run(TICK_S, RUNNING, 0.5, power=False)[1] == Abb.RAMP_STOP
    assert not bench.axis.stopping


def test_an_axis_that_moves_unasked_is_a_fault():
    assert "not asked to" in Bench().run(0.5, RUNNING, 0.5, power=False)[0]


def test_an_emergency_stop_at_rest_is_seen_once_the_drive_has_heard_us():
    bench = Bench()
    assert bench.run(0.2, HELD_OFF, power=False) == ("", Abb.RAMP_STOP)
    assert bench.run(0.5, READY, power=False) == ("", Abb.RAMP_STOP)
    fault, word = bench.run(TICK_S, HELD_OFF, power=True)
    assert ("emergency" in fault, word) == (True, Abb.RAMP_STOP)


def test_a_cia402_drive_that_disobeys_gets_a_quick_stop():
    config = RIG.by_axis["skew"]
    axis, runaway_degps = DrivenAxis(config, crane_spec(PICK).axes.skew, 0.0), 0.9
    for tick in range(1, 6):
        values = {
            config.status.address: 0x0237,
            config.brake_open.address: 1,
            config.position.address: 0,
        }
        values[config.speed.address] = runaway_degps / config.speed.scale
        axis.observe(tick * TICK_S, tick * TICK_S, values)
        outputs = axis.command(tick * TICK_S, 0.0, power=True)
    assert [value for tag, value in outputs if tag is config.control] == [0x02]
