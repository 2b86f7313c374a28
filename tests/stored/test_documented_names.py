"""Programs import these, since the manual has shown them. Every release must keep them."""

import pkgutil

import pytest

NAMES = """
core.crane.CraneSpec
core.errors.InputError
core.errors.MachineError
core.signals.Detection
core.signals.Estimate
core.signals.Speeds
core.units.Vec3
core.units.clamp
doctor.examine
learning.detection.detect_holes
learning.eval_page.page.write_evaluation
learning.evaluation.evaluate_holes
perception.people.detector.load_people_detector
perception.people.ground.GroundScan
results.recording.Recording
results.result.Result
runtime.Progress
runtime.Simulation
runtime.run
runtime.calibration.changes.write_copy
runtime.calibration.latency.calibrate_latency
runtime.calibration.take.Take
runtime.emulator.lockstep.fly_with_command
runtime.environment
runtime.playground.Playground
scenarios.Scenario
scenarios.load_scenario
scenarios.controller.AntiswayController
scenarios.controller.law
studies.linear.state_space
studies.suite.running.run_suite
studies.tuning.study.tune
"""


@pytest.mark.parametrize("name", NAMES.split())
def test_a_documented_name_can_be_imported(name):
    pkgutil.resolve_name(f"cranelab.{name}")
