import math

import numpy as np
import pytest

from cranelab.scenarios import load_scenario

gymnasium = pytest.importorskip("gymnasium", reason="needs the bench extra")


def make(*overrides, **options):
    name = "cranelab.runtime.environment:CraneLanding-v0"
    return gymnasium.make(name, overrides=["perception.holes=ideal", *overrides], **options)


def episode(env, policy, seed=None):
    observation, info = env.reset(seed=seed)
    total, ends = 0.0, [False]
    while not any(ends):
        observation, reward, *ends, info = env.step(policy(observation))
        total += reward
    return total, tuple(ends), info["result"]


def chase(observation):
    return -0.25 * observation[0:3] + 0.8 * observation[6:9]


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")  # the actions are in SI units
def test_it_passes_gymnasiums_own_checks():
    from gymnasium.utils.env_checker import check_env

    with make() as env:
        check_env(env.unwrapped)


@pytest.mark.filterwarnings("ignore:.*maximum and minimum values are equal")
def test_with_no_skew_drive_the_third_action_has_no_range():
    with make("crane.skew=none", "start.skew_deg=0") as env:
        assert env.action_space.high.tolist() == [1.17, 1.5, 0.0]
        env.reset(seed=1)
        assert np.isfinite(env.step(np.array([0.0, 0.0, 0.01]))[0]).all()


def test_a_policy_lands_and_a_seed_repeats_it():
    with make("weather.wind_mps=3", ticks_per_step=5) as env:
        first, again, other = (episode(env, chase, seed) for seed in (5, 5, 6))
    assert (first[1], first[2].outcome, first[2].scenario.seed) == ((True, False), "landed", 5)
    assert 90 < first[0] == again[0] != other[0]


@pytest.mark.parametrize(
    ("speed", "overrides", "ends", "outcome"),
    [
        (math.nan, [], (True, False), "fault"),
        (0.0, ["timeout_s=2"], (False, True), "timeout"),
        (0.0, ["timeout_s=2", "faults=[{kind: camera_cover}]"], (False, True), "held"),
    ],
)
def test_how_an_episode_ends(speed, overrides, ends, outcome):
    with make(*overrides) as env:
        _, flags, result = episode(env, lambda _: np.full(3, speed))
        assert (flags, result.outcome) == (ends, outcome)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(np.zeros(3))


def test_each_seed_has_the_draws_that_a_suite_gives_it():
    with make(scenario="random-winds", render_mode=None) as env:
        for seed in (1, 2, 3):
            env.reset(seed=seed)
            assert env.unwrapped.scenario == load_scenario("random-winds", seed=seed)


def test_a_touchdown_whose_move_is_not_done_wins_nothing():
    with make("start={}", "timeout_s=9", ticks_per_step=5) as env:
        total, ends, result = episode(env, chase)
    assert (result.outcome, ends, total < 0) == ("landed", (False, True), True)


def test_blind_it_observes_nothing_of_the_target():
    with make("timeout_s=0.5", "faults=[{kind: camera_cover}]") as env:
        observation, info = env.reset()
    assert not observation[:9].any()
    assert info["truth"].target.position_m[0] == pytest.approx(0.4, abs=0.05)
