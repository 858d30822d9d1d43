"""All that was measured of a lid, as JSON. With the outlines, it gives the lid's rows again without its picture."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from meibodesk.lids.annotation import Annotation
from meibodesk.lids.measuring.grade_signs import GradeSigns
from meibodesk.lids.measuring.measurements import GlandMeasures, LidMeasures
from meibodesk.lids.measuring.quality import Fault, Quality
from meibodesk.lids.terms import GlandType

Document = dict[str, Any]

# The fields that are plain numbers. A gland's are stored as a list, in this order.
_OF_LID = ("gland_count", "eyelid_area_px", "atrophy_area_px", "atrophy_pct", "gland_density_pct", "glands_overlap")
_OF_GLAND = ("area_px", "length_px", "width_px", "tortuosity_pct", "arc_over_chord", "local_contrast", "central")


@dataclass(frozen=True, kw_only=True)
class KeptMeasures(LidMeasures):
    """Measures that were read back. They have no pixels, and so hold what is otherwise worked out from those."""

    grade_signs: GradeSigns | None = field()
    quality: Quality = field()
    thirds: list[LidMeasures] = field()


def pack_measures(measures: LidMeasures) -> Document:
    shape_indices = {id(shape): index for index, shape in enumerate(measures.annotation.glands)}
    gland_indices = {id(gland): index for index, gland in enumerate(measures.glands)}
    return {
        "lid": _numbers_of(measures),
        "glands": [_pack_gland(gland, shape_indices[id(gland.shape)]) for gland in measures.glands],
        "thirds": [
            {"lid": _numbers_of(third), "glands": [gland_indices[id(gland)] for gland in third.glands]}
            for third in measures.thirds
        ],
        "signs": measures.grade_signs,
        "faults": sorted(measures.quality.faults),
        "depth": measures.quality.depth_share,
    }


def unpack_measures(document: Document, annotation: Annotation) -> LidMeasures:
    """Returns the measures that `pack_measures` was given, which were of this annotation."""
    if annotation.ungradable or annotation.no_eyelid:
        return LidMeasures()
    glands = tuple(_unpack_gland(packed, annotation) for packed in document["glands"])
    thirds = [
        LidMeasures(tuple(glands[index] for index in third["glands"]), **third["lid"], annotation=annotation)
        for third in document["thirds"]
    ]
    return KeptMeasures(
        glands,
        **document["lid"],
        annotation=annotation,
        grade_signs=GradeSigns(*document["signs"]) if document["signs"] else None,
        quality=Quality(frozenset(map(Fault, document["faults"])), document["depth"]),
        thirds=thirds,
    )


def _numbers_of(measures: LidMeasures) -> Document:
    return {name: getattr(measures, name) for name in _OF_LID}


def _pack_gland(gland: GlandMeasures, shape_index: int) -> list[object]:
    types = None if gland.types is None else sorted(gland.types)
    return [shape_index, types, [getattr(gland, name) for name in _OF_GLAND]]


def _unpack_gland(packed: Sequence[Any], annotation: Annotation) -> GlandMeasures:
    shape_index, type_names, numbers = packed
    types = None if type_names is None else frozenset(map(GlandType, type_names))
    return GlandMeasures(annotation.glands[shape_index], **dict(zip(_OF_GLAND, numbers, strict=True)), types=types)
