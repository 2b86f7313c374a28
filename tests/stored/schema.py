"""The newest format's schema, a line for each field and word. Run this to write it down again."""

from collections.abc import Iterator
from pathlib import Path

from cranelab.core.reasons import Code
from cranelab.results.channels import TICK, TRUTH
from cranelab.results.migration import FORMAT
from cranelab.results.result import Result

PINNED = Path(__file__).with_name(f"format-{FORMAT}.txt")
_OWN_FORMATS = ("Scenario", "Rig")


def _lines(path: str, schema: dict, named: dict, within: tuple = ()) -> Iterator[str]:
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name in _OWN_FORMATS + within:
            yield f"{path}: {name}"
        else:
            yield from _lines(path, named[name], named, (*within, name))
        return
    if "type" in schema:
        yield f"{path}: {schema['type']}"
    yield from (f"{path} = {word}" for word in schema.get("enum", ()))
    inner = [(path, one) for one in schema.get("anyOf", ())]
    inner += [(f"{path}.{name}", one) for name, one in schema.get("properties", {}).items()]
    inner += [(f"{path}[]", one) for one in schema.get("prefixItems", ())]
    inner += [(f"{path}[]", schema.get("items")), (f"{path}.*", schema.get("additionalProperties"))]
    for at, one in inner:
        if isinstance(one, dict):
            yield from _lines(at, one, named, within)


def schema_lines() -> list[str]:
    result = Result.model_json_schema()
    return sorted(
        {
            *_lines("/tick", TICK.described, {}),
            *_lines("/truth", TRUTH.described, {}),
            *(f"reason code = {code}" for code in Code),
            *_lines("result", result, result["$defs"]),
        }
    )


if __name__ == "__main__":
    PINNED.write_text("\n".join(schema_lines()) + "\n")
