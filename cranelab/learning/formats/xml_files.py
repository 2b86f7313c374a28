"""XML label files, each read as its root element says."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from cranelab.core.errors import InputError
from cranelab.learning.formats.cvat import read_cvat
from cranelab.learning.formats.records import Records, read_bytes
from cranelab.learning.formats.voc import read_voc


def read_xml(paths: list[Path]) -> Records:
    records = Records([], [])
    for path in paths:
        root = _parse(path)
        if root.tag == "annotation":
            records.images.append(read_voc(path, root))
        elif root.tag == "annotations":
            task = read_cvat(path, root)
            records.images.extend(task.images)
            records.categories.extend(task.categories)
        else:
            needed = "Pascal VOC has <annotation>, and CVAT <annotations>"
            raise InputError(f"{path}: its root is <{root.tag[:60]}>; {needed}")
    return records


def _parse(path: Path) -> Element:
    try:
        return ElementTree.fromstring(read_bytes(path))
    except DefusedXmlException as error:
        raise InputError(f"{path}: declares XML entities, which are not allowed") from error
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not readable XML: {error}") from error
