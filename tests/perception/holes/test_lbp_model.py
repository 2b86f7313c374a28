from dataclasses import asdict, replace

import numpy as np
import pytest

from cranelab.core.errors import InputError
from cranelab.perception.holes.lbp_model import LbpModel
from cranelab.perception.registry import DETECTORS

SHIPPED = LbpModel.load(DETECTORS["lbp"].shipped_model)


def test_a_saved_model_loads_the_same(tmp_path):
    SHIPPED.save(tmp_path / "model.npz")
    np.testing.assert_equal(asdict(LbpModel.load(tmp_path / "model.npz")), asdict(SHIPPED))


BROKEN = {
    "missing": (lambda path: None, "No such file"),
    "text": (lambda path: path.write_text("hello"), "not a model"),
    "cut short": (
        lambda path: path.write_bytes(DETECTORS["lbp"].shipped_model.read_bytes()[:5000]),
        "not a model",
    ),
    "other arrays": (lambda path: np.savez(path, x=[1]), "not a model"),
    "a pickle": (lambda path: np.savez(path, format=np.array(print, object)), "not a model"),
    "newer": (lambda path: np.savez(path, format=3), "formats 1 to 2, not 3"),
    "huge": (lambda path: np.savez_compressed(path, x=np.zeros(3_000_000)), "16 MiB"),
    "outside the window": (
        lambda path: replace(SHIPPED, regions=SHIPPED.regions + 9).save(path),
        "do not fit",
    ),
    "NaN": (lambda path: replace(SHIPPED, votes=SHIPPED.votes * np.nan).save(path), "do not fit"),
}


@pytest.mark.parametrize("kind", BROKEN)
def test_a_broken_file_is_refused_by_name_and_cause(tmp_path, kind):
    write, cause = BROKEN[kind]
    write(tmp_path / "model.npz")
    with pytest.raises(InputError, match=rf"model\.npz: .*{cause}"):
        LbpModel.load(tmp_path / "model.npz")
