"""Lids and outlines that the tests of import and export share."""

import numpy as np
import shapely

from meibodesk.layers import Layer
from meibodesk.lids.annotation import Extent, Shape, Tracing
from meibodesk.study import revisions
from tests.lab import MODEL, STRIPS, every_case, lid_of, picture_of, save

ATROPHY = shapely.box(20, 170, 380, 220)
LINE = shapely.LineString([(5, 5), (50, 50)])
SLANTED = shapely.Polygon([(30.3, 40.1), (42.7, 38.6), (61.2, 190.9), (50.4, 193.3)])
HOLED = STRIPS[1] - shapely.Point(140, 80).buffer(4) - shapely.box(137, 120, 143, 130)
AWKWARD = [SLANTED, HOLED, STRIPS[2] - shapely.box(0, 90.5, 400, 99), shapely.box(195, 150, 230, 260)]
FORMATS = ["imagej", "labelme", "coco"]


def drawn(study):
    """By stem."""
    with study.reading() as db:
        return {case.stem: revisions.annotation_at(db, case.current_id) for case in every_case(study)}


def outlines(annotation, layer=Layer.GLANDS):
    return [shape.outline.normalize() for shape in annotation.shapes(layer)]


def same(polygons):
    return [polygon.normalize() for polygon in polygons]


def lid(folder, name="lid.png"):
    pixels = picture_of()
    pixels[0, :100] = np.frombuffer(bytes(folder / name).rjust(100)[-100:], np.uint8)  # no two are alike
    return save(folder / name, pixels)


def awkward_lid(extent=Extent.WHOLE):
    """A ghost with holes, a gland in two parts, one that overlaps it and leaves the picture, and no atrophy."""
    glands = (Shape(one, MODEL, number, ghost=one is HOLED) for number, one in zip((2, 3, 7, 12), AWKWARD, strict=True))
    annotation = lid_of().with_layer(Layer.GLANDS, Tracing(MODEL, tuple(glands), extent))
    return annotation.with_layer(Layer.UNREADABLE, Tracing.of(shapely.box(300, 30, 340, 60), MODEL))
