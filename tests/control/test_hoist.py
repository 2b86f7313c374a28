import pytest

from cranelab.control.controllers.hoist import Hoist, braking_distance_m
from cranelab.sim.drive import Drive
from tests.control.bench import SPEC, TICK_S

AXIS = SPEC.axes.hoist
LEVEL_ROPE_M = 15.0


def advance(drive, payout_mps):
    drive.request(payout_mps)
    for _ in range(5):
        drive.step()


@pytest.mark.parametrize("stop_at_tick", [None, 100, 180, 240])
def test_it_does_not_run_past_its_goal_even_after_a_one_tick_stop(stop_at_tick):
    hoist, drive = Hoist(AXIS, TICK_S), Drive(AXIS, LEVEL_ROPE_M - 3, TICK_S / 5)
    heights_m = [3.0]
    for tick in range(750):
        payout_mps = hoist.payout_mps(heights_m[-1], drive.speed, 0.34, 1.0)
        advance(drive, hoist.stop() if tick == stop_at_tick else payout_mps)
        heights_m.append(LEVEL_ROPE_M - drive.position)
    assert min(heights_m) > 0.32
    assert heights_m[-1] == pytest.approx(0.34, abs=0.001)


@pytest.mark.parametrize("speed_mps", [0.2, 0.8])
def test_the_braking_distance_is_the_drives_own(speed_mps):
    drive = Drive(AXIS, 5.0, TICK_S / 5)
    for _ in range(250):
        advance(drive, speed_mps)
    from_m = drive.position
    for tick in range(250):
        advance(drive, 0.0 if tick else speed_mps)
    run_on_m = drive.position - from_m
    assert run_on_m <= braking_distance_m(AXIS, speed_mps, TICK_S) <= run_on_m + 0.005
