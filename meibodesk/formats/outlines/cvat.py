"""Reading CVAT's XML for images, by itself or in the zip that CVAT exports. One file holds many images' outlines."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from meibodesk.arrays import Array
from meibodesk.formats.containers import MAX_XML_BYTES, archive_members, parse_xml, read_at_most
from meibodesk.formats.outlines.areas import (
    UnusableError,
    check_count,
    enclosed_area,
    mask_from_runs,
    mask_outline,
    merge_groups,
    oval_path,
    rectangle_path,
)
from meibodesk.formats.outlines.interface import OutlineFormat, Roi, RoiSet
from meibodesk.formats.outlines.labels import with_ghost_mark
from meibodesk.lids.geometry.raster import Outline, Size

# What the user is told of the shapes that are not areas, by tag.
_NON_AREA_DESCRIPTIONS = {"polyline": "a line", "points": "points"}
# CVAT's group id for a shape that is in no group.
_NO_GROUP = "0"
_NO_SUBSET = "default"


def read(path: Path) -> list[RoiSet]:
    """Returns a set for each image, and then one that lists any video tracks as unusable. Other XML gives none."""
    roots = _annotation_roots(path)
    sets = []
    tracks = []
    for root in roots:
        sets += [_read_image(image) for image in root.findall("image")]
        tracks += [f"a video track '{track.get('label', '')}'" for track in root.findall("track")]
    if tracks:
        sets.append(RoiSet(unusable=tuple(tracks)))
    return sets


def _annotation_roots(path: Path) -> list[Element]:
    """Returns the <annotations> element of an XML file, or of each annotations.xml in an archive."""
    if path.suffix.lower() == ".zip":
        contents = [content for _, content in archive_members(path, lambda name: name == "annotations.xml")]
    else:
        contents = [read_at_most(path, MAX_XML_BYTES)]
    roots = [parse_xml(path, content) for content in contents]
    return [root for root in roots if root.tag == "annotations"]


def _read_image(image: Element) -> RoiSet:
    """Reads an <image>, each of whose children is one shape. They are returned from the bottom to the top."""
    check_count(len(image))
    grouped_rois = []
    boxes: list[Roi] = []
    traced: list[Roi] = []
    unusable = []
    for shape in sorted(image, key=lambda shape: int(shape.get("z_order", 0))):
        attributes = {attribute.get("name", ""): attribute.text for attribute in shape.findall("attribute")}
        label = with_ghost_mark(shape.get("label", ""), attributes)
        group_id = shape.get("group_id", _NO_GROUP)
        group = None if group_id == _NO_GROUP else group_id
        try:
            roi = Roi(_outline(shape), label)
        except UnusableError as error:
            unusable.append(f"{error} '{label}'")
            continue
        grouped_rois.append((group, roi))
        (boxes if shape.tag == "box" else traced).append(roi)

    bounding_boxes = [box for box in boxes if any(_bounds(box, roi) for roi in traced)]
    unusable += [f"a box round an outline '{box.label}'" for box in bounding_boxes]
    grouped_rois = [(group, roi) for group, roi in grouped_rois if roi not in bounding_boxes]

    size = None
    if "width" in image.attrib:
        height, width = _numbers(image, "height", "width")
        size = Size(int(height), int(width))
    return RoiSet(_name_of(image), merge_groups(grouped_rois), size, unusable=tuple(unusable))


def _bounds(box: Roi, roi: Roi) -> bool:
    """Tells whether a box only marks where a traced shape is, as labs draw for training a detector."""
    return box.label == roi.label and box.outline.contains(roi.outline.representative_point())


def _name_of(image: Element) -> str:
    """Returns an image's path. A project keeps each subset's images in a folder, and their names may repeat."""
    name = image.get("name", "")
    subset = image.get("subset")
    return f"{subset}/{name}" if subset and subset != _NO_SUBSET else name


def _outline(shape: Element) -> Outline:
    """Returns the area of a shape's element. Raises `UnusableError` if it has none."""
    match shape.tag:
        case "polygon":  # its points are written as "x,y;x,y;..."
            coordinates = shape.get("points", "").replace(";", " ").replace(",", " ").split()
            return enclosed_area([np.array(coordinates, float)])
        case "box":
            left, top, right, bottom = _numbers(shape, "xtl", "ytl", "xbr", "ybr")
            return enclosed_area([_rotated(rectangle_path(left, top, right, bottom), shape)])
        case "ellipse":
            path = oval_path(centre=_numbers(shape, "cx", "cy"), radii=_numbers(shape, "rx", "ry"))
            return enclosed_area([_rotated(path, shape)])
        case "mask":
            return _outline_of_mask(shape)
    raise UnusableError(_NON_AREA_DESCRIPTIONS.get(shape.tag, f"a {shape.tag}"))


def _outline_of_mask(shape: Element) -> Outline:
    """Traces a <mask>, whose run lengths go along the rows of its own bounding box."""
    top, left, height, width = map(int, _numbers(shape, "top", "left", "height", "width"))
    run_lengths = [int(run) for run in shape.get("rle", "0").split(",")]
    return mask_outline(mask_from_runs(run_lengths, height, width), top, left)


def _numbers(element: Element, *names: str) -> list[float]:
    """Returns the values of some of an element's XML attributes, all of which it must have."""
    for name in names:
        if name not in element.attrib:
            raise ValueError(f"a <{element.tag}> has no {name}")
    return [float(element.attrib[name]) for name in names]


def _rotated(points: Array, shape: Element) -> Array:
    """Turns a box or an ellipse about its centre by its `rotation`, which is in degrees, clockwise on the screen."""
    angle = np.radians(float(shape.get("rotation", 0)))
    if angle == 0:
        return points
    centre = points.mean(axis=0)
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return np.asarray(centre + (points - centre) @ rotation)


FORMAT = OutlineFormat(
    name="cvat",
    title="CVAT XML",
    suffixes=(".xml", ".zip"),
    # The XML's root, or a zip archive that names the XML file.
    signature=rb"<annotations>|(?s:^PK.*annotations\.xml)",
    read=read,
)
