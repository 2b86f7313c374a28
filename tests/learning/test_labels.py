import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from cranelab.core.errors import InputError
from cranelab.core.signals import Box
from cranelab.learning.formats import records
from cranelab.learning.labels import Label, LabelledImage, load_labels

DATA = Path(os.environ.get("CRANELAB_DATA", Path(__file__).parents[3] / "shared"))
EXPORTS = DATA / "data" / "label-formats"
needs_exports = pytest.mark.skipif(not EXPORTS.is_dir(), reason=f"no label exports in {EXPORTS}")

BOX = Box(10, 5, 20, 10)
YOLO = "0 0.25 0.25 0.25 0.25\n"  # the same box, in an image of 80×40
VOC = (
    "<annotation><filename>old.png</filename><object><name>hole</name><difficult>{}</difficult>"
    "<bndbox><xmin>10</xmin><ymin>5</ymin><xmax>30</xmax><ymax>15</ymax></bndbox></object>"
    "</annotation>"
)
CVAT = (
    '<annotations><image name="a.png" width="80" height="40">'
    '<box label="hole" xtl="10" ytl="5" xbr="30" ybr="15" rotation="{}"/></image></annotations>'
)


def write(folder, files):
    """None stands for an image."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            Image.new("RGB", (80, 40)).save(folder / name)
        else:
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def coco(image=(), annotation=(), **whole):
    return json.dumps(
        {
            "images": [{"id": 0, "file_name": "a.png", "width": 80, "height": 40, **dict(image)}],
            "annotations": [{"image_id": 0, "category_id": 1, "bbox": BOX, **dict(annotation)}],
            "categories": [{"id": 1, "name": "hole"}],
        }
        | whole
    )


def test_coco_carries_conditions_scene_centre_and_ignore(tmp_path):
    text = coco({"conditions": ["fog"], "scene": "s1"}, {"centre_px": [20, 9], "iscrowd": 1})
    assert load_labels(write(tmp_path, {"annotations.json": text, "a.png": None})) == [
        LabelledImage(tmp_path / "a.png", (Label(BOX, True, (20, 9)),), ("fog",), "s1")
    ]


ROBOFLOW = [{"id": 0, "name": "holes"}, {"id": 1, "name": "0", "supercategory": "holes"}]
LAYOUTS = {
    "windows path": {"a.json": coco({"file_name": "D:\\site\\a.png"}), "images/a.png": None},
    "beside results": {"eval.json": "{}", "mine.json": coco(), "a.png": None},
    "utf-16": {"a.json": coco().encode("utf-16"), "a.png": None},
    "placeholder": {"_annotations.coco.json": coco(categories=ROBOFLOW), "a.png": None},
    "cvat coco": {"annotations/instances.json": coco(), "images/default/a.png": None},
    "voc": {"Annotations/a.xml": VOC.format(0), "JPEGImages/a.JPG": None},
    "cvat": {"annotations.xml": CVAT.format(0), "images/a.png": None},
    "labelimg": {"a.txt": "\ufeff" + YOLO + "\r\n", "classes.txt": "x\r\n", "a.png": None},
    "dotted name": {"labels/val/a.b.txt": YOLO, "images/val/a.b.png": None, "images/a.png": None},
    "polygon": {"a.txt": "0 0.125 0.125 0.375 0.25 0.25 0.375", "a.png": None},
    "accents apart": {"a.json": coco({"file_name": "gr\u00faa.png"}), "gru\u0301a.png": None},
    "long folder": {"a.json": coco({"file_name": "x" * 300 + "/a.png"}), "a.png": None},
    "plain class": {
        "data.yaml": "# 锁孔\nnames: {0: Lock-Hole, 1: person}".encode("gbk"),
        "labels/a.txt": YOLO + "1 0.5 0.5 0.1 0.1",
        "images/a.png": None,
    },
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_box(tmp_path, files):
    (image,) = load_labels(write(tmp_path, files))
    assert image.path == tmp_path / next(name for name, text in files.items() if text is None)
    assert image.labels == (Label(BOX),)


@pytest.mark.parametrize(
    "lists",
    [
        {"Classes.TXT": "hole\nperson\n"},
        {"data.YAML": "nc: 2\rnames: [hole, person]\r"},
        {"data.yaml": '"names": [hole, person]'},
        {"._obj.names": b"\0\5\26\7", "obj.names": "hole\nperson\n"},
    ],
)
def test_a_list_of_classes_is_found_however_it_was_saved(tmp_path, lists):
    files = {"a.txt": YOLO + "1 0.5 0.5 0.1 0.1", "a.png": None} | lists
    assert load_labels(write(tmp_path, files))[0].labels == (Label(BOX),)


@pytest.mark.parametrize("names", ["crane\n\nhole\n", "crane\r\nhole\r\n".encode("utf-16")])
def test_an_empty_line_does_not_silently_shift_the_classes(tmp_path, names):
    write(tmp_path, {"a.txt": "1 0.5 0.5 0.1 0.1", "classes.txt": names, "a.png": None})
    with pytest.raises(InputError, match=r"a\.txt:1: class 1 has no name"):
        load_labels(tmp_path)


@pytest.mark.parametrize("title", ["Classes", "# site 4", "Gate camera:", "class_names", "name"])
def test_a_title_does_not_silently_shift_the_classes(tmp_path, title):
    write(tmp_path, {"a.txt": YOLO, "classes.txt": f"{title}\nhole\n", "a.png": None})
    with pytest.raises(InputError, match=r"classes\.txt:1: .* looks like a title"):
        load_labels(tmp_path)


def test_a_first_class_that_is_named_like_a_title_is_kept_if_the_last_has_boxes(tmp_path):
    write(tmp_path, {"a.txt": "1" + YOLO[1:], "classes.txt": "label\nhole\n", "a.png": None})
    assert load_labels(tmp_path)[0].labels == (Label(BOX),)


def test_spaces_around_a_condition_do_not_make_another(tmp_path):
    write(tmp_path, {"a.json": coco({"conditions": ["fog", " fog "]}), "a.png": None})
    assert load_labels(tmp_path)[0].conditions == ("fog",)


def test_a_difficult_object_is_an_ignore_region(tmp_path):
    (image,) = load_labels(write(tmp_path, {"a.xml": VOC.format(1), "a.png": None}))
    assert image.labels == (Label(BOX, ignore=True),)


def test_a_yolo_image_with_an_empty_file_or_none_has_no_holes(tmp_path):
    files = {"labels/a.txt": YOLO, "labels/b.txt": ""} | {f"images/{n}.png": None for n in "abc"}
    assert [len(image.labels) for image in load_labels(write(tmp_path, files))] == [1, 0, 0]


def test_images_can_lie_anywhere(tmp_path):
    write(tmp_path, {"x/y/z/a.json": coco(), "photos/a.png": None})
    with pytest.raises(InputError, match="--images"):
        load_labels(tmp_path / "x/y/z")
    assert load_labels(tmp_path / "x/y/z", images=tmp_path / "photos")[0].path.is_file()


def test_a_missing_image_is_not_replaced_by_its_namesake(tmp_path):
    images = [{"id": 0, "file_name": "one/a.png"}, {"id": 1, "file_name": "two/a.png"}]
    write(tmp_path, {"a.json": coco(images=images), "one/b.png": None, "two/a.png": None})
    assert [image.path.parent.name for image in load_labels(tmp_path)] == ["one", "two"]


def test_labels_must_lie_on_the_upright_photo(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (80, 40)).save(tmp_path / "a.png", exif=exif)
    write(tmp_path, {"a.json": coco(), "a.txt": YOLO})
    assert load_labels(tmp_path / "a.txt")[0].labels == (Label(Box(5, 10, 10, 20)),)
    with pytest.raises(InputError, match=r"80×40 px image, but .* is 40×80 px: .*EXIF"):
        load_labels(tmp_path / "a.json")


ENTITY = '<!DOCTYPE a [<!ENTITY b "0">]>' + VOC.format("&b;")
TWINS = [{"id": 0, "file_name": "a.png"}] * 2


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.json": '{\n"images": ]'}, r"a\.json:2:11: not JSON"),
        ({"a.json": "[]"}, "not COCO"),
        ({"a.json": coco((), {"bbox": [1, 2, 3]})}, r"annotations\[0\]\.bbox"),
        ({"a.json": coco((), {"bbox": [1, 2, 3, np.nan]})}, "finite"),
        ({"a.json": coco((), {"bbox": [9, 9, -3, 3]})}, "over 0"),
        ({"a.json": coco((), {"bbox": [90, 2, 3, 3]})}, "outside the 80×40"),
        ({"a.json": coco((), {"image_id": 7})}, "no image has the id 7"),
        ({"a.json": coco((), {"category_id": 7})}, "no category has the id 7"),
        ({"a.json": coco(images=TWINS)}, "has the id 0 too"),
        ({"a.json": coco({"width": 160})}, "resized"),
        ({"a.json": coco(), "b.json": coco()}, "several sets"),
        ({"a.xml": ENTITY}, "entities"),
        ({"a.xml": VOC.format(0).replace(">30<", ">3,5<")}, "object 1: xmax must be a number"),
        ({"a.xml": CVAT.format(30)}, "not an upright box"),
        ({"a.txt": YOLO + "0 20 10 20 10"}, r"a\.txt:2: 20 is not a share"),
        ({"a.txt": "0 0.5 0.5 0.1"}, r"a\.txt:1: expected"),
        ({"a.txt": "1" + YOLO[1:], "obj.names": "hole"}, "class 1 is not one of the 1 listed"),
        ({"a.txt": YOLO + "1" + YOLO[1:]}, r"--category: 0 \(1\), 1 \(1\)"),
        ({"train/a.txt": YOLO, "test/a.txt": YOLO}, "test and train"),
        ({"b.txt": YOLO, "b.png": None, "b.jpg": None}, "could mean"),
    ],
)
def test_bad_labels_are_refused_with_place_and_cause(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        load_labels(write(tmp_path, files | {"a.png": None}))


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "a.json").open("wb") as file:
        file.truncate(records.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 100 MB"):
        load_labels(tmp_path)


@needs_exports
@pytest.mark.parametrize("export", ["cvat-coco", "cvat-xml", "cvat-yolo"])
def test_each_export_of_the_voc_sample_agrees_with_the_original(export):
    def boxes(name):
        images = load_labels(EXPORTS / "voc2012-sample" / name, category="person")
        return {
            image.path: sorted(np.round(x.box).tolist() for x in image.labels) for image in images
        }

    original = boxes("pascal-voc")
    assert sum(map(len, original.values())) == 91
    assert boxes(export) == original


@needs_exports
@pytest.mark.parametrize(
    ("export", "category", "counts"),
    [("roboflow-coco", None, (12, 16)), ("roboflow-yolo/test", "person", (8, 55))],
)
def test_roboflow_exports_load(export, category, counts):
    images = load_labels(EXPORTS / export, category=category)
    assert (len(images), sum(len(image.labels) for image in images)) == counts
