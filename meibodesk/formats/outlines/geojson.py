"""GeoJSON as QuPath reads and writes it: in pixels, from the picture's top left. A file is of one image."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import shapely
from pydantic import BaseModel, Field

from meibodesk.formats.containers import load_json
from meibodesk.formats.outlines.areas import UnusableError, check_count, enclosed_area, union
from meibodesk.formats.outlines.flags import FLAG_SEPARATOR, FLAGS_PROPERTY
from meibodesk.formats.outlines.interface import OutlineFormat, Roi, RoiSet
from meibodesk.formats.outlines.labels import with_ghost_mark
from meibodesk.lids.geometry.raster import Outline, Size

_NON_AREA_DESCRIPTIONS = {
    "Point": "a point",
    "MultiPoint": "points",
    "LineString": "a line",
    "MultiLineString": "lines",
}
_AREA_TYPES = ("Polygon", "MultiPolygon", "GeometryCollection")


class _Geometry(BaseModel):
    """A polygon's coordinates are its exterior and then its holes. `plane` is QuPath's slice of a stack."""

    type: str
    coordinates: list[Any] = []
    geometries: list["_Geometry"] = []
    plane: dict[str, int] = {}


class _Class(BaseModel, coerce_numbers_to_str=True):
    """QuPath gives a class such as "Gland: Ghost" as several `names`."""

    name: str = ""
    names: list[str] = []


class _Properties(BaseModel, coerce_numbers_to_str=True):
    """What is said of one outline. Programs other than QuPath call its class a `label`."""

    name: str | None = None
    classification: _Class | str | None = None
    label: str | None = None
    metadata: dict[str, Any] | None = None
    children: list["_Feature"] = Field([], alias="childObjects")


class _Feature(BaseModel):
    geometry: _Geometry | None = None
    properties: _Properties | None = None


class _Export(BaseModel):
    """What MeiboDesk adds to a whole file. QuPath passes over it."""

    image: str = ""
    size: tuple[int, int] | None = None  # the height and the width
    flags: list[str] = []


def read(path: Path) -> list[RoiSet]:
    """Returns the file's one set, or none if it is JSON of another kind."""
    content = load_json(path)
    entries = _entries_of(content)
    if entries is None:
        return []
    check_count(len(entries))
    features = list(_with_children([_Feature.model_validate(entry) for entry in entries]))
    export = _Export.model_validate(content.get(FLAGS_PROPERTY, {}) if isinstance(content, dict) else {})

    rois = []
    unusable = []
    flags = set(export.flags)
    for geometry, properties in features:
        metadata = properties.metadata or {}
        flags.update(filter(None, str(metadata.get(FLAGS_PROPERTY, "")).split(FLAG_SEPARATOR)))
        choices = {name: value for name, value in metadata.items() if name != FLAGS_PROPERTY}
        label = with_ghost_mark(_class_of(properties), choices | _name_as_choice(properties))
        try:
            rois.append(Roi(_outline(geometry), label, properties.name or ""))
        except UnusableError as error:
            unusable.append(f"{error} '{label or properties.name or 'unnamed'}'")
    size = Size(*export.size) if export.size else None
    return [RoiSet(export.image, tuple(rois), size, frozenset(flags), tuple(unusable))]


def _entries_of(content: object) -> list[object] | None:
    """Returns a file's features, which QuPath writes as a collection, as a bare list, or one by itself."""
    if isinstance(content, dict) and content.get("type") == "FeatureCollection":
        return list(content.get("features") or ())
    entries = content if isinstance(content, list) else [content]
    types = {entry.get("type") if isinstance(entry, dict) else None for entry in entries}
    if types <= {"Feature"}:
        return entries
    if types <= {*_AREA_TYPES, *_NON_AREA_DESCRIPTIONS}:
        return [{"geometry": entry} for entry in entries]
    return None


def _with_children(features: Sequence[_Feature]) -> Iterator[tuple[_Geometry, _Properties]]:
    """Yields what each feature has, and then what those nested in it have. The root of a hierarchy has no geometry."""
    for feature in features:
        properties = feature.properties or _Properties.model_validate({})
        if feature.geometry:
            yield feature.geometry, properties
        yield from _with_children(properties.children)


def _class_of(properties: _Properties) -> str:
    classification = properties.classification
    if isinstance(classification, _Class):
        return classification.name or ": ".join(classification.names)
    return classification or properties.label or ""


def _name_as_choice(properties: _Properties) -> dict[str, str | None]:
    """Returns an outline's own name, which may call a gland a ghost. Without a class, the name is its label anyway."""
    return {"name": properties.name} if _class_of(properties) else {}


def _outline(geometry: _Geometry) -> Outline:
    """Returns a geometry's area. Raises `UnusableError` if it has none."""
    if geometry.plane.get("z") or geometry.plane.get("t"):
        raise UnusableError("an outline on a later slice of the stack")
    if geometry.type not in _AREA_TYPES:
        raise UnusableError(_NON_AREA_DESCRIPTIONS.get(geometry.type, f"a {geometry.type}"))
    polygons = [geometry.coordinates] if geometry.type == "Polygon" else geometry.coordinates
    parts = [_polygon(rings) for rings in polygons]
    parts += [_outline(member) for member in geometry.geometries if member.type in _AREA_TYPES]
    if not parts:
        raise UnusableError("an outline with no area")
    return union(parts)


def _polygon(rings: Sequence[Sequence[Sequence[float]]]) -> Outline:
    return enclosed_area([point[:2] for point in ring] for ring in rings)  # a height may follow x and y


def write(sets: Sequence[RoiSet]) -> bytes:
    """Returns the file for exactly one set."""
    (roi_set,) = sets
    flags = sorted(roi_set.flags)
    document = {
        "type": "FeatureCollection",
        "features": [_feature_fields(roi, flags) for roi in roi_set.rois],
        FLAGS_PROPERTY: {"image": roi_set.image, "size": roi_set.size, "flags": flags},
    }
    return json.dumps(document).encode()


def _feature_fields(roi: Roi, flags: Sequence[str]) -> dict[str, object]:
    """Returns an entry of "features". It repeats the flags, as QuPath keeps only an object's own metadata."""
    properties = {
        "objectType": "annotation",
        "name": roi.name,
        "classification": {"name": roi.label},
        "metadata": {FLAGS_PROPERTY: FLAG_SEPARATOR.join(flags)},
    }
    geometry = shapely.geometry.mapping(shapely.orient_polygons(roi.outline))  # GeoJSON fixes each ring's direction
    return {"type": "Feature", "geometry": geometry, "properties": properties}


FORMAT = OutlineFormat(
    name="geojson",
    title="QuPath GeoJSON",
    suffixes=(".geojson", ".json"),
    signature=rb'"type"\s*:\s*"(Feature|FeatureCollection|Polygon|MultiPolygon)"',
    read=read,
    write=write,
    file_name="{}.geojson",
    upright=False,
)
