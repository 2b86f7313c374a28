import sys

from cranelab.core.plugins import load_class


def test_two_versions_of_a_controller_each_get_the_helpers_beside_them(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for version in "12":
        (folder := tmp_path / version).mkdir()
        (folder / "own_gains.py").write_text(f"KP = {version}")
        (folder / "own.py").write_text("import own_gains\nclass Mine:\n    kp = own_gains.KP")
    controllers = [load_class("Mine", str(tmp_path / version / "own.py")) for version in "121"]
    assert [one.kp for one in controllers] == [1, 2, 1]
