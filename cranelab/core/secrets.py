"""Passwords and access codes, and keeping them out of any text that is shown or stored."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

_HIDDEN = "***"


def secrets_of(config: Any) -> Iterator[str]:
    """The value of each variable that a key ending in `_env` names, as a message may quote it."""
    if isinstance(config, dict):
        for key, name in config.items():
            if (
                str(key).endswith("_env")
                and isinstance(name, str)
                and (value := os.environ.get(name))
            ):
                yield from (value, quote(value, safe=""), repr(value)[1:-1])
        config = list(config.values())
    for inner in config if isinstance(config, list | tuple) else ():
        yield from secrets_of(inner)


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        pattern = re.escape(secret)
        if secret.isdecimal():  # an access code: the whole number, and not part of another
            pattern = rf"(?<!\d)0*{secret.lstrip('0') or 0}(?!\d)"
        text = re.sub(pattern, _HIDDEN, text)
    return text
