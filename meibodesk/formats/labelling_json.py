"""A scan's labelling as JSON, in the form in which a study stores it.

The form is that of `annotation_json`: a small document, which names each tooth's text by a hash of that text. Its one
layer lists the teeth's `numbers` and, in the same order, their keys as `shapes`. A scan that was sculpted has one more
key at the end, without a number.
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from meibodesk.formats.annotation_json import Document, PackedShape, pack_origin, shape_key, unpack_origin
from meibodesk.jaws.labelling import Labelling, Part
from meibodesk.jaws.numbering import Jaw
from meibodesk.layers import Layer

ZLIB_LEVEL = 3


def is_labelling(document: Document) -> bool:
    """Tells the document of a scan's labelling from that of a lid's annotation."""
    return Layer.TEETH in document["layers"]


def pack(labelling: Labelling) -> tuple[Document, dict[str, str]]:
    """Returns a labelling's document, and by key each text that the document names."""
    packed = [_pack_part(part) for part in labelling.parts.values()]
    if labelling.sculpting:
        text = json.dumps({"sculpting": _compress(labelling.sculpting)})
        packed.append(PackedShape(shape_key(text), text))
    layer: Document = {
        "origin": pack_origin(labelling.origin) if labelling.origin else None,
        "numbers": list(labelling.parts),
        "shapes": [shape.key for shape in packed],
        "jaw": labelling.jaw,
        "pose": labelling.pose,
    }
    if labelling.landmarks:  # a list, as a database may sort an object's keys
        layer["landmarks"] = list(labelling.landmarks.items())
    if labelling.patient_id is not None:
        layer["patient_id"] = labelling.patient_id
    if labelling.reconstructed_by is not None:
        layer["reconstructed_by"] = labelling.reconstructed_by
    return {"layers": {Layer.TEETH.value: layer}}, dict(packed)


def unpack(document: Document, shapes: Mapping[str, str]) -> Labelling:
    """Returns the labelling that `pack` was given. `shapes` has the text for each key that the document names."""
    layer = document["layers"][Layer.TEETH]
    texts = [shapes[key] for key in layer["shapes"]]
    sculpting = b""
    if len(texts) > len(layer["numbers"]):
        sculpting = _decompress(json.loads(texts.pop())["sculpting"])
    return Labelling(
        parts=dict(zip(layer["numbers"], map(_unpack_part, texts), strict=True)),
        origin=unpack_origin(layer["origin"]) if layer["origin"] else None,
        jaw=Jaw(layer["jaw"]) if layer["jaw"] else None,
        pose=tuple(map(tuple, layer["pose"])) if layer["pose"] else None,
        sculpting=sculpting,
        landmarks={name: tuple(map(tuple, points)) for name, points in layer.get("landmarks", ())},
        patient_id=layer.get("patient_id"),
        reconstructed_by=layer.get("reconstructed_by"),
    )


@lru_cache(maxsize=64)  # an edit leaves most teeth as they were
def _pack_part(part: Part) -> PackedShape:
    # The steps from one vertex index to the next are small numbers, which compress better than the indices.
    steps = np.diff(part.vertices, prepend=0).astype("<u4")
    fields: Document = {
        "steps": _compress(steps.tobytes()),
        "origin": pack_origin(part.origin),
        "certainty": part.certainty,
    }
    if part.contacts:
        fields["contacts"] = part.contacts
    if part.instance is not None:
        fields["instance"] = part.instance
    text = json.dumps(fields, separators=(",", ":"))
    return PackedShape(shape_key(text), text)


def _unpack_part(text: str) -> Part:
    fields = json.loads(text)
    steps = np.frombuffer(_decompress(fields["steps"]), "<u4")
    contacts = (tuple(fields["contacts"][0]), tuple(fields["contacts"][1])) if "contacts" in fields else None
    vertices = steps.cumsum().astype(np.int32)
    return Part(vertices, unpack_origin(fields["origin"]), fields["certainty"], contacts, fields.get("instance"))


def _compress(content: bytes) -> str:
    return b64encode(zlib.compress(content, ZLIB_LEVEL)).decode()


def _decompress(text: str) -> bytes:
    return zlib.decompress(b64decode(text))
