import pytest

from cranelab.core.errors import InputError
from cranelab.studies.suite.collecting import Selection, collect


@pytest.fixture(autouse=True)
def _a_suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "s/_base.yaml": "nonsense: 1",
        "s/a.yaml": "tags: [Smoke]",
        "s/b.YML": "tags: [smoke, slow]",
        "s/wind/a.yaml": "name: Gale",
        "s/wind/runs.jsonl": "",
        "s/old/runs.jsonl": "",
        "s/old/failure-1.yaml": "seed: 1",
        "empty/notes.txt": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "s/wind/loop").symlink_to(tmp_path / "s")


def ids(*paths, **selection):
    return [entry.id for entry in collect(paths, (), Selection(**selection)).entries]


def test_a_folder_gives_its_cases_once_and_leaves_bases_and_results():
    assert ids("s", "s/a.yaml", "pick") == ["a", "b", "pick", "wind/a"]


def test_tags_and_filters_choose():
    assert ids("s", tags=["SMOKE"], skip_tags=["slow"]) == ["a"]
    assert ids("s", matching=["gale"]) == ["wind/a"]


def test_skipped_cases_are_kept_by_one_shard_and_an_unused_tag_skips_none():
    shards = [collect(["s"], (), Selection(skip_tags=["Slow"], shard=f"{n}/2")) for n in (1, 2)]
    assert [(one.id, one.reason) for shard in shards for one in shard.skipped] == [
        ("b", "--skip-tag slow")
    ]
    assert ids("s", skip_tags=["quarantine"]) == ids("s")
    assert collect(["s"], (), Selection(tags=["slow"])).unselected == ["a", "wind/a"]


def test_the_shards_together_are_the_suite():
    assert sorted(ids("s", shard="1/2") + ids("s", shard="2/2")) == ids("s")


@pytest.mark.parametrize(
    ("path", "selection", "cause"),
    [
        ("empty", {}, "nothing would be tested"),
        ("missing.yaml", {}, "No such file"),
        ("s", {"tags": ["smoek"]}, "did you mean 'smoke'"),
        ("s", {"tags": ["slow"], "skip_tags": ["smoke"]}, "nothing would be tested"),
        ("s", {"matching": ["calm"]}, "no case has 'calm'"),
        ("s", {"shard": "0/2"}, "I/N"),
        ("s", {"shard": "1/4"}, "only 3 cases"),
    ],
)
def test_a_suite_that_would_test_nothing_is_an_error(path, selection, cause):
    with pytest.raises(InputError, match=cause):
        ids(path, **selection)


def test_every_bad_file_is_named_before_anything_runs(tmp_path):
    (tmp_path / "s/c.yaml").write_text("expect: {corner_eror_mm: {max: 1}}")
    (tmp_path / "s/d.yaml").write_text("weather: {wind_mps: -1}")
    with pytest.raises(InputError, match=r"(?s)c.yaml:1: .*corner_error_mm.*d.yaml:1"):
        ids("s")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("eval: {subject: holes, labels: a.json}", "expect is missing"),
        ("eval: {subject: holes, labels: a}\nexpect: {ap05: {min: 1}}", "did you mean 'ap50'"),
        ("replay: {recording: a}\nexpect: {}", "bound at least one"),
    ],
)
def test_an_eval_or_a_replay_must_expect_something_real(tmp_path, text, cause):
    (tmp_path / "s/e.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        ids("s")
