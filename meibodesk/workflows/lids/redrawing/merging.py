"""Putting a new drawing in the place of a lid's outlines, or of its glands alone."""

from collections.abc import Sequence
from dataclasses import replace

from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import ANATOMY, Annotation, Shape, Tracing

MAX_OVERLAP_WITH_KEPT = 0.3  # of a new gland's area; with more, it is one that a person has drawn, or deleted


def with_new_drawing(annotation: Annotation, drawn: Annotation) -> Annotation:
    """Replaces the eyelid, the atrophy and the glands. What is marked unreadable or ungradable stays so."""
    others = {layer: tracing for layer, tracing in annotation.layers.items() if layer not in ANATOMY}
    return replace(annotation, layers={**others, **drawn.layers}).lying_at(drawn.quarter_turns)


def glands_by_people(annotation: Annotation) -> list[Shape]:
    """Returns the glands that a person drew, changed, imported, gave a type or a mark, or called a ghost or none."""
    glands = []
    for gland in annotation.glands:
        origins = [origin for origin in (gland.origin, gland.ghost_origin) if origin]
        by_people = any(origin.source in (Source.PERSON, Source.IMPORT) for origin in origins)
        if by_people or gland.given_types is not None or gland.marks:
            glands.append(gland)
    return glands


def with_new_glands(annotation: Annotation, drawn: Annotation, deleted: Sequence[Shape]) -> Annotation:
    """Replaces the glands that are a model's alone.

    Those that a person drew, marked or imported stay, and none is put where a person has `deleted` one.
    """
    old = annotation.layers.get(Layer.GLANDS)
    new = drawn.layers.get(Layer.GLANDS)
    if new is None:
        return annotation
    if old is None:
        return annotation.with_layer(Layer.GLANDS, new)

    kept = glands_by_people(annotation)
    taken = Tracing(old.origin, (*kept, *deleted)).outline
    added = [
        gland
        for gland in new.shapes
        if gland.outline.intersection(taken).area <= MAX_OVERLAP_WITH_KEPT * gland.outline.area
    ]
    first_free_number = max((gland.number for gland in kept), default=0) + 1
    numbered = [replace(gland, number=number) for number, gland in enumerate(added, first_free_number)]
    origin = old.origin if kept or deleted else new.origin
    return annotation.with_layer(Layer.GLANDS, replace(old, origin=origin, shapes=(*kept, *numbered)))
