"""What `cranelab init` writes."""

import json
import os
import re
from pathlib import Path
from typing import Literal

from cranelab.core.errors import InputError
from cranelab.results import folder as folders

STARTER = Path(__file__).parent / "starter"
_PIPELINES = {"github": Path(".github/workflows/cranelab.yml"), "gitlab": Path(".gitlab-ci.yml")}
_FOLDER_LINE = "SUITE: suite"


def scaffold(folder: Path, ci: Literal["github", "gitlab", "none"]) -> list[Path]:
    """The pipeline goes in the current folder. It writes all of the files or none."""
    texts = {folder / path.name: path.read_text("utf-8") for path in sorted(STARTER.glob("*.yaml"))}
    if ci != "none":
        inside = os.path.relpath(folder)
        if not re.fullmatch(r"\w[\w ./-]*", inside):
            cause = "a pipeline needs a plainly named folder below this one; or add --ci none"
            raise InputError(f"{folder}: {cause}")
        pipeline = (STARTER / f"{ci}.yml").read_text("utf-8")
        texts[_PIPELINES[ci]] = pipeline.replace(_FOLDER_LINE, f"SUITE: {json.dumps(inside)}")
    for path in filter(os.path.lexists, texts):
        cure = "; add --ci none to leave it" if path in _PIPELINES.values() else ""
        raise InputError(f"{path}: already there, and will not be overwritten{cure}")
    for path, text in texts.items():
        with folders.writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            folders.write_new(path, text)
    return list(texts)
