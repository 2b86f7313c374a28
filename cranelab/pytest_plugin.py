"""Collects scenario files as pytest's tests.

pytest loads this in every project beside which cranelab is installed. So it does nothing unless
asked, and imports the simulator only then.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from cranelab.core.errors import InputError
from cranelab.core.text import printable

if TYPE_CHECKING:
    from cranelab.studies.batch.batch import Dispatcher
    from cranelab.studies.suite.collecting import Entry

_DISPATCHER = pytest.StashKey["Dispatcher"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("cranelab")
    group.addoption("--cranelab", action="store_true", help="collect .yaml files as scenarios")
    group.addoption("--cranelab-jobs", type=int, metavar="N", help="processes for a case's seeds")
    parser.addini("cranelab_suites", "folders whose .yaml files are scenarios", type="paths")


def pytest_sessionstart(session: pytest.Session) -> None:
    """A suite that the settings name must not go untested without a word."""
    config = session.config
    for folder in config.getini("cranelab_suites"):
        from cranelab.studies.suite.collecting import cases_below

        try:
            cases_below(folder)
        except InputError as error:
            raise pytest.UsageError(f"cranelab_suites: {error}") from None
        reached = any(folder.is_relative_to(path) for path in _given(config))
        if config.args_source is config.ArgsSource.TESTPATHS and not reached:
            config.args.append(str(folder))


@pytest.hookimpl(hookwrapper=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Iterator[None]:
    """Tags are markers only while tests are chosen: one called skip or xfail must not act so."""
    tagged = [
        (item, tag)
        for item in items
        if isinstance(item, ScenarioItem)
        for tag in sorted(item.extra_keyword_matches)
        if not tag.startswith("_")  # which no marker's name may
    ]
    for tag in {tag for _, tag in tagged}:
        config.addinivalue_line("markers", f"{tag}: a tag of cranelab's scenarios")
    marks = [(item, getattr(pytest.mark, tag).mark) for item, tag in tagged]
    for item, mark in marks:
        item.own_markers.append(mark)
    yield
    for item, mark in marks:
        item.own_markers.remove(mark)


@pytest.hookimpl(tryfirst=True)
def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """pytest would pass over a suite's folders that are called build or dist."""
    default = collection_path.name in ("build", "dist")
    return False if default and _suites_with(collection_path, config) else None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not (roots := _suites_with(file_path, parent.config)):
        return None
    from cranelab.studies.suite.collecting import is_case, is_skipped

    between = [folder for folder in file_path.parents if roots[-1] in folder.parents]
    if is_case(file_path) and not any(map(is_skipped, between)):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


def _suites_with(path: Path, config: pytest.Config) -> list[Path]:
    folders = list(config.getini("cranelab_suites"))
    if config.getoption("cranelab"):
        folders += _given(config)
    return [folder for folder in folders if path.is_relative_to(folder)]


def _given(config: pytest.Config) -> list[Path]:
    paths = (config.invocation_params.dir / one.partition("::")[0] for one in config.args)
    return [Path(os.path.abspath(path)) for path in paths]


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from cranelab.studies.suite import collecting

        try:
            entry = collecting.load(self.path.stem, str(self.path), self.path)
            collecting.check(entry)
        except InputError as error:
            raise self.CollectError(printable(str(error), lines=True)) from None
        item = ScenarioItem.from_parent(self, name=printable(entry.name), entry=entry)
        for tag in entry.case.plan.tags:
            item.extra_keyword_matches.add(tag)
        yield item


class ScenarioItem(pytest.Item):
    def __init__(self, *, entry: "Entry", **arguments: Any) -> None:
        super().__init__(**arguments)
        self._entry = entry

    def runtest(self) -> None:
        from cranelab.studies.suite.verdict import judge_case

        entry, dispatcher = self._entry, _dispatcher(self.config)
        renderer = dispatcher.workers.renderer
        jobs = ((str(seed), entry.job(seed, renderer)) for seed in entry.seeds)
        try:
            dones = dict(dispatcher.completed(jobs))
        except InputError as error:
            pytest.fail(printable(str(error), lines=True), pytrace=False)
        verdict = judge_case(entry, (dones[str(seed)] for seed in entry.seeds), renderer)
        if verdict.status != "passed":
            text = f"{verdict.headline}\n\n{verdict.explanation()}"
            pytest.fail(printable(text, lines=True), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def _dispatcher(config: pytest.Config) -> "Dispatcher":
    from cranelab.studies.batch.batch import Dispatcher, Workers

    if _DISPATCHER not in config.stash:
        # Under xdist, its workers already fill the cores.
        jobs = config.getoption("cranelab_jobs") or (1 if hasattr(config, "workerinput") else None)
        config.stash[_DISPATCHER] = Dispatcher(Workers(jobs=jobs))
        config.add_cleanup(config.stash[_DISPATCHER].close)
    return config.stash[_DISPATCHER]
