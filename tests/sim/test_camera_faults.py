import numpy as np
import pytest

from cranelab.core.signals import Frame, Health, Observation
from cranelab.sim.camera_faults import CameraFaults


def sent(faults, captured_s):
    """From a source whose pixels hold their own capture time, and which vouches for itself."""
    taken = Frame(captured_s=captured_s, image=np.full((1, 1, 3), captured_s), health=Health.OK)
    return faults.frame(captured_s, lambda active: taken)


def test_a_fault_lasts_from_its_start_until_its_end_and_knocks_add_up():
    faults = CameraFaults()
    faults.inject("camera_cover", 2.0, 3.0)
    faults.inject("camera_knock", 1.0, amount=0.25)
    faults.inject("camera_knock", 2.5, amount=-0.125)
    active = [faults.at(time_s) for time_s in (1.9, 2, 2.9, 3)]
    assert [one.covered for one in active] == [False, True, True, False]
    assert [one.knock_rad for one in active] == [0.25, 0.25, 0.125, 0.125]
    assert not any(one.frozen or one.dropped or one.late_s for one in active)


def test_a_frozen_camera_restamps_the_last_picture_that_it_sent_and_vouches_for_nothing():
    faults = CameraFaults()
    faults.inject("camera_drop", 2, 3)
    faults.inject("camera_freeze", 3, 5)
    first, dropped, *rest = (sent(faults, time_s) for time_s in range(1, 6))
    assert dropped is None
    assert [(one.captured_s, one.image[0, 0, 0], one.health) for one in (first, *rest)] == [
        (1, 1, Health.OK),
        (3, 1, None),
        (4, 1, None),
        (5, 5, Health.OK),
    ]


def test_a_camera_that_is_frozen_from_the_start_repeats_its_first_picture():
    faults = CameraFaults()
    faults.inject("camera_freeze", 0)
    assert [sent(faults, time_s).image[0, 0, 0] for time_s in (1, 2)] == [1, 1]


@pytest.mark.parametrize(
    ("kinds", "health"),
    [
        (["camera_knock"], Health.OK),
        (["camera_cover"], Health.BLIND),
        (["camera_cover", "camera_freeze"], Health.FROZEN),
        (["camera_freeze", "camera_drop"], None),
    ],
)
def test_an_ideal_sensor_names_its_fault(kinds, health):
    faults, live = CameraFaults(), Observation(camera="a", captured_s=1, health=Health.OK)
    for kind in kinds:
        faults.inject(kind, 0)
    view = faults.observation("a", 1, lambda active: live)
    assert (view and view.health) == health
