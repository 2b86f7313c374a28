from cranelab.core.seeds import stream


def test_a_stream_repeats_whatever_was_drawn_from_others():
    first = stream(7, "gusts").random()
    stream(7, "stacks").random(100)
    assert stream(7, "gusts").random() == first


def test_each_seed_and_part_has_its_own_stream():
    parts = ["gusts", "gust", "shutter spreader-a", "shutter spreader-b"]
    draws = {stream(seed, part).random() for seed in (0, 1, 2**32, 2**63 - 1) for part in parts}
    assert len(draws) == 16
