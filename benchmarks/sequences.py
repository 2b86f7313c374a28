"""10,000 random orders of a rig's inputs, through the command path on the simulated clock."""

from collections import Counter

from benchmarks.common import FIRST_SEED, resumed
from cranelab.core.seeds import stream
from tests.hil.sequences import FAULTS, HARMLESS, play

BATCHES, IN_A_BATCH = 100, 100
# Left to chance alone, few sequences would move, stop and move again. So some steps are in order.
START, RESTART = [("cycle", 45)], [("cycle", 90), ("ack", 5), ("cycle", 45)]
EVENTS = (*HARMLESS * 3, *FAULTS)


def batch(seed: int) -> dict[str, int]:
    rng, counts = stream(seed, "benchmark sequences"), Counter[str]()
    for number in range(IN_A_BATCH):
        events = [
            (str(rng.choice(EVENTS)), int(rng.choice((1, 2, 5, 15, 40, 70))))
            for _ in range(rng.integers(2, 13))
        ]
        for steps, chance in ((RESTART, 0.5), (START, 0.6)):
            at = rng.integers(0, 3 if steps is RESTART else 1)
            events[at:at] = steps if rng.random() < chance else []
        setup = rng.choice(("modbus", "opcua")), rng.choice(("commands", "any-message"))
        try:
            rules = play(events, *map(str, setup))
        except AssertionError as error:
            print(f"seed {seed}, number {number}: {error}: {setup} {events}")
            counts["broke a rule"] += 1
        else:
            counts["moved"] += bool(rules.writes_of_motion)
            counts["moved again after a stop"] += bool(rules.restarts)
            counts["moved, and had a fault"] += bool(rules.writes_of_motion and rules.fault_s < 1e9)
        counts["sequences"] += 1
    return counts


if __name__ == "__main__":
    seeds = range(FIRST_SEED + 1400, FIRST_SEED + 1400 + BATCHES)
    totals = sum(map(Counter, resumed("rig-sequences", batch, seeds)), Counter[str]())
    print({"broke a rule": 0} | dict(totals))
