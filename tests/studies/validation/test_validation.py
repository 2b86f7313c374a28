"""The validation passes on this plant, and fails on one with a fault."""

import sys
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from cranelab.cli.main import app
from cranelab.sim.realise import crane
from cranelab.studies.validation import closed_forms, moves, study
from cranelab.studies.validation.rows import Group, compared


def validate(out):
    return CliRunner().invoke(app, ["validate", "--out", str(out)])


def test_every_row_passes(tmp_path):
    pytest.importorskip("cranebench")
    ran = validate(tmp_path)
    assert ran.exit_code == 0, ran.output
    page = (tmp_path / "validation.html").read_text()
    assert page.count('<td class="mark">pass</td>') == ran.output.count(" pass") > 25


def test_a_plant_with_too_much_damping_fails(monkeypatch):
    pytest.importorskip("cranebench")
    true_spec = crane.plant_spec
    monkeypatch.setattr(
        crane, "plant_spec", lambda keys: replace(true_spec(keys), sway_damping_ratio=0.05)
    )
    assert not moves.against_peer(moves.MOVES[:1]).rows[0].passed
    assert not closed_forms.decay(0.02).passed
    assert not closed_forms.swing_period(12, 2, 0).passed
    assert not closed_forms.sway_left(0.3, 3, 2).passed


@pytest.mark.parametrize("simulated_s", [7.1, 6.9, float("nan")])
def test_one_failed_row_fails_the_command(tmp_path, monkeypatch, simulated_s):
    pytest.importorskip("cranebench")
    good, bad = (Group("", "", [compared("", "s", 7.0, one, 1)]) for one in (7.0, simulated_s))
    monkeypatch.setattr(study, "against_peer", lambda: good)
    monkeypatch.setattr(study, "convergence", lambda: bad)
    monkeypatch.setattr(study, "closed_forms", list)
    assert validate(tmp_path).exit_code == 1
    assert '"verdict failed"' in (tmp_path / "validation.html").read_text()


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cranebench", None)
    ran = validate(tmp_path)
    assert ran.exit_code == 3
    assert "pip install -e '.[bench]'" in ran.output
