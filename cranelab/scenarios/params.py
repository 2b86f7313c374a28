"""The `params` of a user's own code: any plain data that a result can store."""

import math
import re
from typing import Annotated, Any

from pydantic import AfterValidator

_NAME = re.compile(r"\w[\w.-]*")


class Hashable(dict[str, Any]):
    """Scenarios are the keys of caches."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        if odd := [key for key in value if not _NAME.fullmatch(key)]:
            raise ValueError(
                f"a name has only letters, digits, '_', '-' and '.', unlike {odd[0]!r}"
            )
        return Hashable({key: _storable(part) for key, part in value.items()})
    if isinstance(value, list | tuple):
        return [_storable(part) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"numbers should be finite, not {value}")
    return value


Params = Annotated[dict[str, Any], AfterValidator(_storable)]
Names = Annotated[dict[str, str], AfterValidator(Hashable)]
