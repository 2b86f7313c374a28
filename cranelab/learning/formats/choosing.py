"""Which format a file or folder of labels is in."""

import re
from pathlib import Path

from cranelab.core.errors import InputError
from cranelab.learning.formats.coco import not_coco, read_coco
from cranelab.learning.formats.darknet import is_label_file, read_darknet
from cranelab.learning.formats.records import Records, read_bytes
from cranelab.learning.formats.xml_files import read_xml
from cranelab.learning.images import files_below, folder_contents

_SPLIT = re.compile(r"(train(ing)?|val(id(ation)?)?|test(ing)?)([-_]?\d{4})?", re.IGNORECASE)
_FORMATS = "COCO .json, Pascal VOC or CVAT .xml, or YOLO .txt"


def read_records(path: Path) -> Records:
    if path.is_dir():
        return _folder(path, None)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    match path.suffix.lower():
        case ".json":
            return read_coco(path)
        case ".xml":
            return read_xml([path])
        case ".txt" if is_label_file(path):
            return read_darknet([path], None)
        case ".yaml" | ".yml" | ".names":
            return _folder(path.parent, path)
        case ".txt" | ".data":
            raise InputError(f"{path}: holds no boxes; name the folder of the label files")
    raise InputError(f"{path}: its suffix is {path.suffix or 'missing'}, and labels are {_FORMATS}")


def _folder(folder: Path, class_list: Path | None) -> Records:
    if class_list is None and (folder / "annotations.json").is_file():
        return read_coco(folder / "annotations.json")
    files = files_below(folder, (".json", ".xml", ".txt"))
    jsons, xmls, txts = (
        [path for path in files if path.suffix.lower() == suffix]
        for suffix in (".json", ".xml", ".txt")
    )
    txts = [path for path in txts if is_label_file(path) and "ImageSets" not in path.parts]
    if class_list:
        jsons = xmls = []
    # Other JSON lies about too: an exporter's notes, or our own results, finished or just begun.
    jsons = [path for path in jsons if path.is_file() and path.stat().st_size]
    other_jsons = jsons[:1]
    if len(jsons) > 1 or xmls or txts:
        jsons = [path for path in jsons if b'"categories"' in read_bytes(path)]
    sets = [*jsons, *xmls[:1], *txts[:1]]
    if not sets:
        found = f"It has {folder_contents(folder)}"
        if other_jsons:
            found += f"; {other_jsons[0].name} {not_coco(other_jsons[0])}"
        raise InputError(f"{folder}: holds no labels that can be read. {found}. Give {_FORMATS}")
    if len(sets) > 1:
        listed = ", ".join(str(path.relative_to(folder)) for path in sets[:6])
        raise InputError(f"{folder}: holds several sets of labels ({listed}); name one")
    if jsons:
        return read_coco(jsons[0])
    # Scoring a model on its own training images would flatter it.
    parts = {part for path in xmls + txts for part in path.relative_to(folder).parts}
    splits = list(filter(_SPLIT.fullmatch, parts))
    if len(splits) > 1:
        raise InputError(f"{folder}: holds {' and '.join(sorted(splits))}; name one split's folder")
    return read_xml(xmls) if xmls else read_darknet(txts, class_list)
