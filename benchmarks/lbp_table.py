"""The paper's table of LBP accuracy against the number of training samples, on rendered images."""

from benchmarks.common import FIRST_SEED, cache_folder, resumed
from cranelab.learning.lbp.train import train_lbp
from cranelab.learning.lbp.trial import Trial
from cranelab.learning.lbp.views import views
from cranelab.learning.opencv_threads import opencv_threads
from cranelab.learning.settings import LbpSettings
from cranelab.perception.holes.lbp_model import LbpModel
from cranelab.scenarios import load_scenario

# By positive samples: the paper's accuracy, error rate and time.
PAPER = {
    1000: ("65.5%", "22.5%", 241),
    2000: ("76.9%", "11.4%", 319),
    3000: ("87.5%", "6.15%", 449),
}
HOLES_PER_SCENE = 19  # so that each positive sample is about one hole
TEST_SCENES, VIEWS_PER_SCENE = 100, 10


def train(positives: int) -> str:
    path = cache_folder("lbp-models") / f"{positives}.npz"
    if not path.exists():
        train_lbp(
            path,
            LbpSettings(
                scenes=positives // HOLES_PER_SCENE, positives=positives, negatives=4 * positives
            ),
        )
    return str(path)


def try_scene(seed: int) -> dict[int, dict[str, float]]:
    seen = list(views(load_scenario("pick", seed=seed), VIEWS_PER_SCENE, "mesa"))
    counts = {}
    for positives in PAPER:
        trial = Trial(LbpModel.load(cache_folder("lbp-models") / f"{positives}.npz"))
        with opencv_threads(1):
            trial.add(seen)
        scores = trial.scores()
        counts[positives] = {
            "clean": scores.clean_share * scores.images,
            "holes": scores.labels,
            "errors": scores.labels - scores.found + scores.false_hits,
            "busy_s": trial.busy_s,
        }
    return counts


def main() -> None:
    resumed("lbp-training", train, sorted(PAPER, reverse=True))
    scenes = resumed("lbp-table", try_scene, range(FIRST_SEED, FIRST_SEED + TEST_SCENES))
    print("| Samples | Accuracy | Paper | Error rate | Paper | Time | Paper |")
    print("|---|---|---|---|---|---|---|")
    for positives, (accuracy, error_rate, time_ms) in PAPER.items():
        total = {
            name: sum(scene[str(positives)][name] for scene in scenes)
            for name in ("clean", "holes", "errors", "busy_s")
        }
        images = TEST_SCENES * VIEWS_PER_SCENE
        print(
            f"| {positives:,} / {4 * positives:,} | {total['clean'] / images:.1%} | {accuracy}"
            f" | {total['errors'] / total['holes']:.1%} | {error_rate}"
            f" | {1000 * total['busy_s'] / images:.0f} ms | {time_ms} ms |"
        )


if __name__ == "__main__":
    main()
