"""Reading GeoJSON in the forms that QuPath writes."""

import json

import pytest
import shapely

from meibodesk.formats.outlines import geojson
from meibodesk.formats.outlines.interface import Roi, RoiSet

HOLED = shapely.box(0, 0, 100, 50) - shapely.box(10, 10, 20, 20)
IN_TWO_PARTS = shapely.box(0, 0, 5, 5) | shapely.box(10, 0, 15, 5)


def feature(outline, plane=None, **properties):
    geometry = shapely.geometry.mapping(outline) | ({"plane": plane} if plane else {})
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def read(tmp_path, content):
    (tmp_path / "a.geojson").write_text(json.dumps(content))
    return geojson.read(tmp_path / "a.geojson")


@pytest.mark.parametrize(
    "wrap", [lambda one: one, lambda one: [one], lambda one: {"type": "FeatureCollection", "features": [one]}]
)
def test_classes_holes_parts_and_nested_objects(tmp_path, wrap):
    children = [
        feature(IN_TWO_PARTS, classification={"names": ["Gland", "Ghost"]}, name="7"),
        feature(shapely.LineString([(0, 0), (9, 9)]), name="ruler"),
        feature(HOLED, plane={"c": -1, "z": 1, "t": 0}, classification={"name": "Gland"}),
    ]
    (roi_set,) = read(tmp_path, wrap(feature(HOLED, classification={"name": "Eyelid"}, childObjects=children)))
    assert [(roi.label, roi.name, roi.outline.area) for roi in roi_set.rois] == [
        ("Eyelid", "", 4900),
        ("Gland: Ghost", "7", 50),
    ]
    assert roi_set.unusable == ("a line 'ruler'", "an outline on a later slice of the stack 'Gland'")


def test_flags_outlast_qupath_which_keeps_only_the_features(tmp_path):
    flags = frozenset({"no atrophy", "ghosts marked"})
    written = json.loads(geojson.write([RoiSet("a.png", (Roi(HOLED, "gland", "gland-01", 1),), flags=flags)]))
    (roi_set,) = read(tmp_path, written["features"])
    assert roi_set.flags == flags
    assert roi_set.rois[0].label == "gland"


@pytest.mark.parametrize("content", [{"shapes": []}, [1, 2], [{"image_id": 1}], "text"])
def test_other_json_holds_no_outlines(tmp_path, content):
    assert read(tmp_path, content) == []
