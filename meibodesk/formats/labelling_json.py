"""Labellings as JSON. As with outlines, each tooth stands apart under a hash of its content."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from meibodesk.formats.annotation_json import Document, pack_origin, shape_key, unpack_origin
from meibodesk.jaws.labelling import Labelling, Part
from meibodesk.jaws.numbering import Jaw
from meibodesk.layers import Layer


def is_labelling(document: Document) -> bool:
    return Layer.TEETH in document["layers"]


def pack(labelling: Labelling) -> tuple[Document, dict[str, str]]:
    """The document, and the text of each part that it names."""
    parts = [_pack_part(part) for part in labelling.parts.values()]
    if labelling.sculpting:  # it stands last, and has no number
        text = json.dumps({"sculpting": b64encode(zlib.compress(labelling.sculpting, 3)).decode()})
        parts.append((shape_key(text), text))
    layer = {
        "origin": labelling.origin and pack_origin(labelling.origin),
        "numbers": list(labelling.parts),
        "shapes": [key for key, _ in parts],
        "jaw": labelling.jaw,
        "pose": labelling.pose,
    }
    return {"layers": {Layer.TEETH.value: layer}}, dict(parts)


def unpack(document: Document, shapes: Mapping[str, str]) -> Labelling:
    layer = document["layers"][Layer.TEETH]
    texts = [shapes[key] for key in layer["shapes"]]
    sculpting = json.loads(texts.pop())["sculpting"] if len(texts) > len(layer["numbers"]) else None
    return Labelling(
        dict(zip(layer["numbers"], map(_part, texts), strict=True)),
        layer["origin"] and unpack_origin(layer["origin"]),
        layer["jaw"] and Jaw(layer["jaw"]),
        layer["pose"] and tuple(map(tuple, layer["pose"])),
        zlib.decompress(b64decode(sculpting)) if sculpting else b"",
    )


@lru_cache(maxsize=64)
def _pack_part(part: Part) -> tuple[str, str]:
    """The steps between its vertices are small numbers, which compress well."""
    steps = zlib.compress(np.diff(part.vertices, prepend=0).astype("<u4").tobytes(), 3)
    fields = {"steps": b64encode(steps).decode(), "origin": pack_origin(part.origin), "certainty": part.certainty}
    text = json.dumps(fields, separators=(",", ":"))
    return shape_key(text), text


def _part(text: str) -> Part:
    fields = json.loads(text)
    vertices = np.frombuffer(zlib.decompress(b64decode(fields["steps"])), "<u4").cumsum().astype(np.int32)
    return Part(vertices, unpack_origin(fields["origin"]), fields["certainty"])
