from dataclasses import replace

import numpy as np
import pytest

from cranelab.core.errors import InputError
from cranelab.perception.people.cues import FEATURES
from cranelab.perception.people.detector import load_people_detector
from cranelab.perception.people.model import MANIFEST, PeopleModel
from cranelab.perception.registry import DETECTORS

SHIPPED = PeopleModel.load(DETECTORS["hog"].shipped_model)
ARRAYS = SHIPPED.as_arrays()


def test_a_saved_model_loads_the_same(tmp_path):
    replace(SHIPPED, threshold=0.125).save(tmp_path / "model.npz")
    loaded = PeopleModel.load(tmp_path / "model.npz")
    np.testing.assert_equal(loaded.as_arrays(), ARRAYS | {"threshold": 0.125})


BROKEN = {
    "newer": ({"format": 3}, "formats 1 to 2, not 3"),
    "a pickle": ({"threshold": np.array(print, object)}, "not a model"),
    "words": ({"threshold": "high"}, "not a model"),
    "two thresholds": ({"threshold": [1, 2]}, "not a model"),
    "a number for a table": ({"cascade_votes": np.int16(3)}, "do not fit"),
    "past the window": ({"cascade_features": ARRAYS["cascade_features"] * 0 + 3780}, "do not fit"),
    "past the maps": ({"forest_features": ARRAYS["forest_features"] * 0 + FEATURES}, "do not fit"),
    "signed": ({"forest_features": -ARRAYS["forest_features"].astype(int)}, "do not fit"),
    "past the trees": ({"cascade_stage_ends": ARRAYS["cascade_stage_ends"] + 1}, "do not fit"),
    "backwards": (
        {"cascade_stage_ends": np.array([200, 9, 9, 9, len(SHIPPED.cascade.votes)], "u2")},
        "do not fit",
    ),
    "overflowing": ({"cascade_votes": ARRAYS["cascade_votes"] * 0 + 400}, "do not fit"),
    "short": ({"svm_weights": ARRAYS["svm_weights"][:, 1:]}, "do not fit"),
    "NaN": ({"box_biases": ARRAYS["box_biases"] * np.nan}, "do not fit"),
    "huge": ({"spare": np.zeros(3_000_000)}, "16 MiB"),
}


@pytest.mark.parametrize("kind", BROKEN)
def test_a_broken_file_is_refused_by_name_and_cause(tmp_path, kind):
    changes, cause = BROKEN[kind]
    np.savez(tmp_path / "model.npz", **MANIFEST.as_stored() | ARRAYS | changes)
    with pytest.raises(InputError, match=rf"model\.npz: .*{cause}"):
        load_people_detector(tmp_path / "model.npz")


def test_a_file_damaged_inside_is_refused(tmp_path):
    content = bytearray(DETECTORS["hog"].shipped_model.read_bytes())
    content[20_000:20_200] = bytes(range(200))
    (tmp_path / "model.npz").write_bytes(content)
    with pytest.raises(InputError, match="not a model"):
        load_people_detector(tmp_path / "model.npz")
