import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from cranelab.core.errors import InputError
from cranelab.core.signals import Box
from cranelab.learning.formats import records, shapes
from cranelab.learning.labels import Label, LabelledImage, load_label_set, load_labels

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


def cvat(shapes):
    return f'<annotations><image name="a.png">{shapes}</image></annotations>'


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


POSE = "0 0.7 0.6 0.25 0.25 0.65 0.55 0.75 0.65"
POSE_YAML = "names: [hole]\nkpt_shape: [2, {}]"
ROTATED = {"bbox": (15, 0, 10, 20), "attributes": {"rotation": 270.0}}  # into BOX
VOC_STANDING = "<bndbox><xmin>15</xmin><ymin>0</ymin><xmax>25</xmax><ymax>20</ymax></bndbox>"
VOC_ROTATION = (
    "<attributes><attribute><name>rotation</name><value>90</value></attribute></attributes>"
)
ROBNDBOX = "<robndbox><cx>20</cx><cy>10</cy><w>10</w><h>20</h><angle>1.57079633</angle></robndbox>"
VOC_OBJECT = "<annotation><object><name>hole</name>{}</object></annotation>"
CVAT_BOX = '<box label="hole" xtl="10" ytl="5" xbr="30" ybr="15">{}</box>'
SHAPES = {
    "coco rotated": coco((), ROTATED),
    "coco outline": coco((), {"segmentation": {"counts": "x"}, "attributes": {"rotation": 30}}),
    "coco rotated outline": coco((), ROTATED | {"segmentation": [[30, 5, 30, 15, 10, 15, 10, 5]]}),
    "coco own corners": coco((), ROTATED | {"segmentation": [[15, 0, 25, 0, 25, 20, 15, 20]]}),
    "coco corners": coco((), {"bbox": [10, 5, 30, 15], "bbox_mode": 0}),
    "voc rotated": VOC_OBJECT.format(VOC_STANDING + VOC_ROTATION),
    "rolabelimg": VOC_OBJECT.format(ROBNDBOX),
    "cvat rotated": cvat('<box label="hole" xtl="15" ytl="0" xbr="25" ybr="20" rotation="90"/>'),
    "cvat ellipse": cvat('<ellipse label="hole" cx="20" cy="10" rx="5" ry="10" rotation="90"/>'),
    "cvat mask": cvat('<mask label="hole" rle="200" left="10" top="5" width="20" height="10"/>'),
    "cvat parts": cvat(
        '<polygon label="hole" points="10,5;14,5;12,9" group_id="1"/>'
        '<polygon label="hole" points="20,9;30,9;25,15" group_id="1"/>'
    ),
    "cvat extras": cvat(
        CVAT_BOX.format("") + '<points label="hole" points="20,10"/><tag label="fog"/>'
        '<polyline label="edge" points="0,0;9,9"/><box label="hole" outside="1"/>'
    ),
    "yolo oriented": "0 0.125 0.25 0.25 0.125 0.375 0.25 0.25 0.375",
    "yolo visibility": YOLO[:-1] + " 0.2 0.2 2 0 0 0",
}


@pytest.mark.parametrize("text", SHAPES.values(), ids=SHAPES)
def test_every_shape_gives_the_box_around_it(tmp_path, text):
    name = {"{": "a.json", "<": "a.xml", "0": "a.txt"}[text[0]]
    ((label,),) = (one.labels for one in load_labels(write(tmp_path, {name: text, "a.png": None})))
    assert (label.box, label.ignore) == (pytest.approx(BOX, abs=1e-6), False)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.floats(2, 200), st.floats(2, 200), st.floats(-360, 360))
def test_rotated_shapes_have_the_bounds_of_opencvs_outlines(width, height, angle_deg):
    corners = cv2.boxPoints(((50, 60), (width, height), angle_deg))
    rotated = shapes.around_rotated(shapes.centred(50, 60, width, height), angle_deg)
    assert rotated == pytest.approx(shapes.around_points(corners.ravel().tolist()), abs=1e-3)
    radii, whole_deg = (round(100 * width), round(100 * height)), round(angle_deg)
    outline = np.ravel(cv2.ellipse2Poly((0, 0), radii, whole_deg, 0, 360, 1)).tolist()
    ellipse = shapes.around_ellipse(0, 0, *radii, whole_deg)
    assert ellipse == pytest.approx(shapes.around_points(outline), abs=3)


def test_keypoints_are_no_polygon_even_beside_a_nearer_list_of_classes(tmp_path):
    files = {"labels/a.txt": POSE, "labels/classes.txt": "hole", "data.yaml": POSE_YAML.format(2)}
    (image,) = load_labels(write(tmp_path, files | {"images/a.png": None}))
    assert image.labels[0].box == pytest.approx((46, 19, 20, 10))


def test_an_image_called_test_keeps_its_boxes(tmp_path):
    files = {"labels/test.txt": YOLO, "labels/a.txt": "", "val.txt": "images/a.png\n"}
    images = load_labels(write(tmp_path, files | {"images/test.png": None, "images/a.png": None}))
    assert [image.labels for image in images] == [(), (Label(BOX),)]


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": coco((), {"attributes": {"difficult": True}})},
        {"a.xml": VOC.format(0).replace("<bndbox>", "<ignore>1</ignore><bndbox>")},
        {"a.xml": cvat(CVAT_BOX.format('<attribute name="Ignore">true</attribute>'))},
        {"a.txt": "1" + YOLO[1:], "obj.names": "hole\nignored regions"},
    ],
)
def test_an_ignore_region_is_one_however_it_is_marked(tmp_path, files):
    assert load_labels(write(tmp_path, files | {"a.png": None}))[0].labels == (Label(BOX, True),)


def test_the_only_class_with_boxes_does_not_stand_in_for_one_that_cvat_declares(tmp_path):
    meta = "<meta><job><labels><label><name>hole</name></label></labels></job></meta><image"
    text = CVAT.format(0).replace("hole", "rust").replace("<image", meta)
    found = load_label_set(write(tmp_path, {"a.xml": text, "a.png": None}), "holes", None, None)
    assert (found.category, found.left_out, found.images[0].labels) == ("hole", {"rust": 1}, ())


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


CVAT_MASK = {"iscrowd": 1, "segmentation": {"counts": []}, "attributes": {"occluded": False}}
LABELME = '{"shapes": [], "imagePath": "a.png"}'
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
        ({"a.xml": cvat('<points label="hole" points="9,9"/>')}, "shape 1: .* only as points"),
        ({"a.xml": "<annotations><track/></annotations>"}, "CVAT for video"),
        ({"a.xml": "<doc/>"}, "root is <doc>; Pascal VOC has <annotation>"),
        ({"a.xml": VOC.format(0).replace("bndbox", "polygon")}, "has name, difficult, polygon;"),
        ({"a.xml": VOC.format(0).replace("object", "item")}, "boxes are in <item>"),
        ({"a.json": coco((), {"bbox": [0.1, 0.1, 0.2, 0.3]})}, "shares of the image"),
        ({"a.json": coco((), {"angle": 0.4})}, "gives angle no unit"),
        ({"a.json": coco((), CVAT_MASK)}, "every mask as a crowd"),
        ({"a.json": LABELME, "b.json": LABELME}, r"2 \.json, 1 \.png; a\.json has shapes, imageP"),
        ({"a.json": '[{"id": 1, "data": 2}]'}, "first entry has id, data, where COCO has images"),
        ({"a.csv": "x", "b.csv": "x"}, r"It has 2 \.csv, 1 \.png\. Give COCO"),
        ({"a.txt": "0 .5 .5 .4 .8 .32 .15 .68 .85"}, "looks like a box with 2 keypoints"),
        ({"a.txt": "0 .5 .5 .4 .8 .32 .15 1 .68 .85 1"}, r"kpt_shape: \[2, 3\]"),
        ({"a.txt": POSE}, r"2 keypoints.* kpt_shape: \[2, 2\]"),
        ({"a.txt": POSE, "a.yaml": POSE_YAML.format(3)}, "9 numbers, and kpt_shape calls for 11"),
        ({"a.txt": YOLO, "a.yaml": "nc: 2\nnames: [hole]"}, "nc is 2, but names has 1"),
        ({"a.txt": YOLO[:-1] + " 0.9"}, "not 6 numbers"),
        ({"train2017/a.txt": YOLO, "val2017/a.txt": YOLO}, "train2017 and val2017"),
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
