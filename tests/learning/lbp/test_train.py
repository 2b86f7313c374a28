import numpy as np
import pytest

from cranelab.core.errors import InputError
from cranelab.learning.lbp.train import train_lbp
from cranelab.learning.lbp.views import random_scenario, views
from cranelab.learning.settings import LbpSettings
from cranelab.perception.holes.lbp_detector import LbpDetector, same_hole
from cranelab.perception.holes.lbp_model import LbpModel

TINY = LbpSettings(seed=5, scenes=6, positives=900, negatives=3000, weak_classifiers=30)


def test_training_learns_holes_and_a_stopped_one_resumes_to_the_same_model(tmp_path):
    card = train_lbp(tmp_path / "whole.npz", TINY).read_text()
    assert "--seed 5 --scenes 6 --positives 900" in card

    def stop_while_mining(step, done, total):
        if step.startswith("Mining") and done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_lbp(tmp_path / "resumed.npz", TINY, stop_while_mining)
    steps = set()
    train_lbp(tmp_path / "resumed.npz", TINY, lambda step, *_: steps.add(step))
    assert "Cutting windows" not in steps
    whole, resumed = (LbpModel.load(tmp_path / name) for name in ("whole.npz", "resumed.npz"))
    assert np.array_equal(whole.weights, resumed.weights)
    assert {path.suffix for path in tmp_path.iterdir()} == {".npz", ".md"}

    found = []
    for view in views(random_scenario(5, "another scene"), 8, "mesa", (0.6, 2.0)):
        boxes = [detection.box for detection in LbpDetector(whole).detect(view.image, None)]
        assert len(boxes) < 40
        found += [
            any(same_hole(hole.box, box) for box in boxes) for hole in view.holes if hole.whole
        ]
    assert np.mean(found) > 0.5


@pytest.mark.parametrize("existing", ["model.npz", "model.md"])
def test_an_earlier_model_or_card_is_never_overwritten(tmp_path, existing):
    (tmp_path / existing).write_text("mine")
    with pytest.raises(InputError, match="would be overwritten"):
        train_lbp(tmp_path / "model.npz", TINY)
    assert (tmp_path / existing).read_text() == "mine"
