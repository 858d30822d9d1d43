"""Annotations as JSON, in the form in which a study stores them.

An annotation is packed into a small document and a text for each shape. The document names each shape by its *key*, a
hash of that text, so that revisions share the shapes that they have in common. The names and the order of the fields
are stored, and are part of what is hashed, so they must not change.
"""

import hashlib
import json
from base64 import b64decode, b64encode
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import shapely

from meibodesk.layers import Layer, Origin, Source
from meibodesk.lids.annotation import Annotation, Extent, Shape, Tracing
from meibodesk.lids.geometry.raster import Outline
from meibodesk.lids.terms import GlandType, Lid

# A JSON object.
Document = dict[str, Any]

KEY_LENGTH = 32  # hexadecimal digits
WKB_LITTLE_ENDIAN = 1


class PackedShape(NamedTuple):
    """A shape's JSON text, and the key under which it is stored."""

    key: str
    text: str


def pack(annotation: Annotation) -> tuple[Document, dict[str, str]]:
    """Returns an annotation's document, and by key the text of each shape that the document names."""
    packed_shapes = {shape: _pack_shape(shape) for _, shape in annotation.every_shape()}
    layers = {layer.value: _pack_tracing(tracing, packed_shapes) for layer, tracing in annotation.layers.items()}
    document = {"layers": layers, "ungradable": annotation.ungradable}
    return document, dict(packed_shapes.values())


def unpack(document: Document, shapes: Mapping[str, str]) -> Annotation:
    """Returns the annotation that `pack` was given. `shapes` has the text for each of `shape_keys(document)`."""
    layers = {Layer(name): _unpack_tracing(fields, shapes) for name, fields in document["layers"].items()}
    return Annotation(layers, document["ungradable"])


def shape_keys(document: Document) -> list[str]:
    """Returns the key of every shape that a document names."""
    keys = []
    for layer in document["layers"].values():
        keys += layer["shapes"]
    return keys


def shape_key(text: str) -> str:
    """Returns the key under which a shape's text is stored."""
    return hashlib.sha256(text.encode()).hexdigest()[:KEY_LENGTH]


def pack_origin(origin: Origin) -> list[str]:
    return [origin.source.value, origin.name]


def unpack_origin(pair: list[str]) -> Origin:
    return Origin(Source(pair[0]), pair[1])


def _pack_tracing(tracing: Tracing, packed_shapes: Mapping[Shape, PackedShape]) -> Document:
    """Returns a layer's entry in the document. Its last three fields are stored only where they are set."""
    fields: Document = {
        "origin": pack_origin(tracing.origin),
        "shapes": [packed_shapes[shape].key for shape in tracing.shapes],
        "extent": tracing.extent.value,
        "region": None if tracing.region is None else _pack_outline(tracing.region),
        "separated": tracing.separated,
    }
    if tracing.allowance != 1:
        fields["allowance"] = tracing.allowance
    if tracing.quarter_turns:
        fields["quarter_turns"] = tracing.quarter_turns
    if tracing.lid:
        fields["lid"] = tracing.lid.value
    return fields


def _unpack_tracing(fields: Document, shapes: Mapping[str, str]) -> Tracing:
    return Tracing(
        origin=unpack_origin(fields["origin"]),
        shapes=tuple(_unpack_shape(shapes[key]) for key in fields["shapes"]),
        extent=Extent(fields["extent"]),
        region=_unpack_outline(fields["region"]) if fields["region"] else None,
        separated=fields["separated"],
        allowance=fields.get("allowance", 1),
        quarter_turns=fields.get("quarter_turns", 0),
        lid=Lid(fields["lid"]) if "lid" in fields else None,
    )


@lru_cache(maxsize=512)  # an edit leaves most shapes as they were
def _pack_shape(shape: Shape) -> PackedShape:
    """Returns a shape's compact JSON text, with its key."""
    fields: Document = {
        "id": shape.id,
        "number": shape.number,
        "outline": _pack_outline(shape.outline),
        "origin": pack_origin(shape.origin),
        "ghost": shape.ghost,
        "ghost_origin": pack_origin(shape.ghost_origin) if shape.ghost_origin else None,
        "certainty": shape.certainty,
        "completed": shape.completed,
        "note": shape.note,
    }
    if shape.given_types is not None:
        fields["types"] = sorted(shape.given_types)
    if shape.marks:
        fields["marks"] = sorted(shape.marks)
    text = json.dumps(fields, separators=(",", ":"))
    return PackedShape(shape_key(text), text)


def _unpack_shape(text: str) -> Shape:
    """Returns the shape whose text `_pack_shape` wrote."""
    fields = json.loads(text)
    return Shape(
        outline=_unpack_outline(fields["outline"]),
        origin=unpack_origin(fields["origin"]),
        number=fields["number"],
        id=fields["id"],
        ghost=fields["ghost"],
        ghost_origin=unpack_origin(fields["ghost_origin"]) if fields["ghost_origin"] else None,
        certainty=fields["certainty"],
        completed=fields["completed"],
        note=fields["note"],
        given_types=frozenset(map(GlandType, fields["types"])) if "types" in fields else None,
        marks=frozenset(fields.get("marks", ())),
    )


def _pack_outline(outline: Outline) -> str:
    """Returns an outline as WKB in base 64, which is exact. The byte order is fixed, so all machines agree on keys."""
    return b64encode(shapely.to_wkb(outline, byte_order=WKB_LITTLE_ENDIAN)).decode()


def _unpack_outline(text: str) -> Outline:
    outline = shapely.from_wkb(b64decode(text))
    assert isinstance(outline, Outline)
    return outline
