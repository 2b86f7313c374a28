"""From a file or a built-in name, and overrides, to a valid scenario."""

from collections.abc import Sequence

from cranelab.core.errors import InputError
from cranelab.scenarios import sources
from cranelab.scenarios.case import Case
from cranelab.scenarios.document import Document
from cranelab.scenarios.problems import validated
from cranelab.scenarios.schema import Scenario


def load_scenario(
    source: sources.Source,
    overrides: Sequence[str] = (),
    *,
    seed: int | None = None,
    to_run: bool = True,
) -> Scenario:
    """`overrides` are `KEY=VALUE`, as on the command line. Raises `InputError`.

    One that is only to be pictured, and not `to_run`, may have a lens too narrow to land by.
    """
    return Case.load(source, overrides, seed).resolve(to_run=to_run)


def changed_scenario(scenario: Scenario, overrides: Sequence[str]) -> Scenario:
    """For one that has already been run, so only its keys are checked."""
    keys = scenario.model_dump(mode="json", exclude_none=True)
    if any(one.strip().lower().startswith("crane.preset") for one in overrides):
        raise InputError("--set crane.preset: a recording states every key, so add --scenario pick")
    if any(one.strip().lower().startswith("controller.kind") for one in overrides):
        del keys["controller"]["params"]  # they are the old kind's
    document = Document(keys, {(): "the recorded scenario"})
    sources.override(document, overrides)
    return validated(Scenario, document.data, document)
