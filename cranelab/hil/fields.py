"""The kinds of value that a rig file's links and cameras share."""

import os
import re
from typing import Annotated

from pydantic import AfterValidator, Field

from cranelab.core.errors import InputError
from cranelab.core.fields import Whole


def _is_a_variables_name(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,99}", name):
        raise ValueError("give the name of an environment variable, in capitals, not the secret")
    return name


Name = Annotated[str, Field(min_length=1, max_length=1000)]
Host = Annotated[str, Field(pattern=r"^[\w.:-]+$", max_length=253)]
Port = Annotated[Whole, Field(ge=1, le=65535)]
Variable = Annotated[str, AfterValidator(_is_a_variables_name)]


def secret(variable: str) -> str:
    """The value of the environment variable that a rig file names. Raises `InputError`."""
    if not (value := os.environ.get(variable)):
        raise InputError(f"the environment variable {variable}, which the rig names, is not set")
    return value
