"""LabelMe's JSON, of every version, and X-AnyLabeling's dialect of it. A file holds the outlines of one image."""

import io
import json
from base64 import b64decode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field
from shapely import Polygon

from meibodesk.arrays import Array
from meibodesk.files import folded
from meibodesk.formats.containers import load_json
from meibodesk.formats.outlines.areas import (
    UnusableError,
    check_count,
    enclosed_area,
    keyhole_path,
    mask_outline,
    merge_groups,
    oval_path,
    rectangle_path,
)
from meibodesk.formats.outlines.interface import OutlineFormat, Roi, RoiSet
from meibodesk.formats.outlines.labels import with_ghost_mark
from meibodesk.formats.pictures.stored_pixels import MAX_PIXELS
from meibodesk.lids.geometry.raster import Outline, Size, polygons

# The version of LabelMe whose form is written.
WRITTEN_VERSION = "5.4.1"

# The points of these types are their corners. X-AnyLabeling gives a rectangle all four, and calls a tilted one a
# rotation.
_TYPES_WITH_CORNERS = ("polygon", "rectangle", "rotation", "oriented_rectangle")
# What the user is told of the shapes that are not areas, by type.
_NON_AREA_DESCRIPTIONS = {"point": "a point", "points": "points", "line": "a line", "linestrip": "a line"}


class _Shape(BaseModel, coerce_numbers_to_str=True):
    """An entry of "shapes". Those with one label and one `group_id` are the parts of one shape."""

    points: list[tuple[float, float]]
    label: str | None = None
    # The oldest files have none, and hold only polygons.
    shape_type: str | None = None
    group_id: int | str | None = None
    # LabelMe keeps a shape's tick boxes as `flags`, and X-AnyLabeling its choices as `attributes`.
    flags: dict[str, Any] | None = None
    attributes: dict[str, Any] | None = None
    # For the type "mask": a PNG in base 64, whose top left is at the first point.
    mask: str | None = None


class _LabelMeDocument(BaseModel):
    """A whole file. `picture` is the image's own file, in base 64, which LabelMe can embed."""

    shapes: list[_Shape]
    flags: dict[str, Any] | None = None
    image: str | None = Field(None, alias="imagePath")
    picture: str | None = Field(None, alias="imageData")
    height: int | None = Field(None, alias="imageHeight")
    width: int | None = Field(None, alias="imageWidth")


def read(path: Path) -> list[RoiSet]:
    """Returns the file's one set, or none if it is JSON of another kind."""
    content = load_json(path)
    if not isinstance(content, dict) or "shapes" not in content:
        return []
    check_count(len(content["shapes"] or ()))
    document = _LabelMeDocument.model_validate(content)

    grouped_rois = []
    unusable = []
    for shape in document.shapes:
        attributes = (shape.flags or {}) | (shape.attributes or {})
        label = with_ghost_mark(shape.label or "", attributes)
        number = shape.group_id if isinstance(shape.group_id, int) else None
        try:
            grouped_rois.append((shape.group_id, Roi(_outline(shape), label, number=number)))
        except UnusableError as error:
            unusable.append(f"{error} '{label}'")

    ticked_flags = [flag for flag, ticked in (document.flags or {}).items() if ticked]
    roi_set = RoiSet(
        image=document.image or "",
        rois=merge_groups(grouped_rois),
        size=Size(document.height, document.width) if document.height and document.width else None,
        flags=frozenset(ticked_flags),
        unusable=tuple(unusable),
        picture=b64decode(document.picture) if document.picture else None,
    )
    return [roi_set]


def _outline(shape: _Shape) -> Outline:
    """Returns a shape's area. Raises `UnusableError` if it has none."""
    shape_type = folded(shape.shape_type or "polygon")
    points = np.array(shape.points)
    if shape_type == "rectangle" and len(points) == 2:  # two opposite corners
        return enclosed_area([rectangle_path(*points.ravel())])
    if shape_type == "circle" and len(points) == 2:
        centre, point_on_circle = points
        return enclosed_area([oval_path(centre, np.linalg.norm(point_on_circle - centre))])
    if shape_type == "mask" and shape.mask and len(points) > 0:
        return _outline_of_mask(b64decode(shape.mask), top_left=points[0])
    if shape_type in _TYPES_WITH_CORNERS:
        return enclosed_area([points])
    raise UnusableError(_NON_AREA_DESCRIPTIONS.get(shape_type, f"a shape of the type {shape_type}"))


def _outline_of_mask(png: bytes, top_left: Array) -> Outline:
    """Traces an embedded mask, whose top left is at this x and y of the image."""
    with Image.open(io.BytesIO(png), formats=["PNG"]) as patch:
        if patch.width * patch.height > MAX_PIXELS:
            raise UnusableError("a mask that is too large")
        mask = np.asarray(patch.convert("L")) > 0
    left, top = top_left
    return mask_outline(mask, top=int(top), left=int(left))


def write(sets: Sequence[RoiSet]) -> bytes:
    """Returns the file for exactly one set, which must have its size. The image is not embedded."""
    (roi_set,) = sets
    assert roi_set.size is not None
    shapes = []
    for roi in roi_set.rois:
        shapes += [_shape_fields(roi, part) for part in polygons(roi.outline)]
    document = {
        "version": WRITTEN_VERSION,
        "flags": dict.fromkeys(sorted(roi_set.flags), True),
        "shapes": shapes,
        "imagePath": roi_set.image,
        "imageData": None,
        "imageHeight": roi_set.size.height,
        "imageWidth": roi_set.size.width,
    }
    return json.dumps(document).encode()


def _shape_fields(roi: Roi, part: Polygon) -> dict[str, object]:
    """Returns an entry of "shapes" for one part of an ROI. The ROI's number, as the group, keeps its parts together."""
    return {
        "label": roi.label,
        "points": keyhole_path(part).tolist(),
        "group_id": roi.number,
        "description": "",
        "shape_type": "polygon",
        "flags": {},
        "mask": None,
    }


FORMAT = OutlineFormat(
    name="labelme",
    title="LabelMe JSON",
    suffixes=(".json",),
    # An embedded image can come first, and push "shapes" out of the part that is searched.
    signature=rb'"(shapes|imageData)"\s*:',
    read=read,
    write=write,
    file_name="{}.json",
)
