import sys

from cranelab.core.plugins import load_class


def test_two_versions_of_a_law_each_get_the_helpers_beside_them(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for version in "12":
        (folder := tmp_path / version).mkdir()
        (folder / "own_gains.py").write_text(f"KP = {version}")
        (folder / "law.py").write_text("import own_gains\nclass Law:\n    kp = own_gains.KP")
    laws = [load_class("Law", str(tmp_path / version / "law.py")) for version in "121"]
    assert [law.kp for law in laws] == [1, 2, 1]
