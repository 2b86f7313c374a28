"""A summary for a pull request, short enough for a comment there."""

import textwrap

from cranelab.core.text import in_markdown, printable
from cranelab.studies.suite.summary import Summary
from cranelab.studies.suite.verdict import CaseVerdict

_MAX_RED, _MAX_GREEN = 20, 60
_MAX_CHARACTERS = 60_000  # GitHub takes 65,536


def summary_markdown(summary: Summary) -> str:
    red, green = summary.red, summary.green
    parts = [f"## {'✅ Passed' if summary.passed else '❌ Failed'}: {summary.headline}"]
    if summary.overrides:
        parts.append("With " + ", ".join(map(_short, summary.overrides)))
    parts += [_failure(case) for case in red[:_MAX_RED]]
    if len(red) > _MAX_RED:
        parts.append(f"And {len(red) - _MAX_RED} more, in index.html.")
    if skipped := summary.skipped:
        lines = [f"- {_short(one.id)} ({_short(one.reason)})" for one in skipped[:_MAX_GREEN]]
        if len(skipped) > _MAX_GREEN:
            lines.append(f"- And {len(skipped) - _MAX_GREEN} more, in index.html.")
        parts += ["### Skipped", "\n".join(lines)]
    if green:
        rows = (f"| {_title(one)} | {_short(one.headline)} |" for one in green[:_MAX_GREEN])
        more = f"\n\nAnd {len(green) - _MAX_GREEN} more." if len(green) > _MAX_GREEN else ""
        table = "\n".join(["| Case | Found |", "|---|---|", *rows]) + more
        parts.append(f"<details><summary>{len(green)} passed</summary>\n\n{table}\n\n</details>")
    while sum(map(len, parts)) > _MAX_CHARACTERS:
        parts[-2:] = ["The rest is in index.html."]
    return "\n\n".join(parts) + "\n"


def _failure(case: CaseVerdict) -> str:
    parts = [f"### {case.status.capitalize()}: {_title(case)}", _short(case.headline)]
    commands = [case.command] if len(case.claims) > 1 else []
    commands += [run.command for run in case.suspects[:1]]
    # Indented, which no text can close as it could a fence.
    parts.append(textwrap.indent("\n".join(map(printable, commands)), "    "))
    return "\n\n".join(parts)


def _title(case: CaseVerdict) -> str:
    return _short(case.id) + (" (ideal sensor)" if case.ideal else "")


def _short(text: str) -> str:
    return in_markdown(text if len(text) <= 400 else f"{text[:399]}…")
