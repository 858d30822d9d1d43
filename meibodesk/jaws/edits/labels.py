"""Corrections to a labelling. Each returns a new one, which shares the parts that it leaves alone.

A tooth that an edit changes becomes the person's, and loses the model's certainty.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.errors import MeiboDeskError
from meibodesk.jaws.labelling import REMOVED, Labelling, Part
from meibodesk.jaws.numbering import GUM, PLACES, Jaw, arch_of, deciduous, is_deciduous, jaw_of, place_of
from meibodesk.jaws.pose import bearings_on_arch
from meibodesk.jaws.scan import Scan
from meibodesk.layers import BY_HAND

STRAY_SHARE = 0.02  # a piece with fewer vertices than this share of the largest piece's is a stray
MAX_SIZE_RATIO = 1.2  # a tooth that one edit grows or shrinks by more, as a split does, loses its placed contact points


def assign(labelling: Labelling, vertices: Array, number: int) -> Labelling:
    """Gives vertices to a tooth, to `GUM` or to `REMOVED`. What is removed stays so."""
    if REMOVED in labelling.parts:
        vertices = vertices[~np.isin(vertices, labelling.parts[REMOVED].vertices, kind="table")]
    is_cropping = number == REMOVED

    parts = dict(labelling.parts)
    for label, part in labelling.parts.items():
        if label == number:
            continue
        taken = np.isin(part.vertices, vertices, kind="table")
        if not taken.any():
            continue
        if is_cropping:  # Cropping is no judgement on a tooth, so the tooth keeps its origin.
            parts[label] = replace(part, vertices=part.vertices[~taken])
        else:
            parts[label] = _by_hand(part, part.vertices[~taken])

    if number != GUM:
        before = labelling.vertices_of(number)
        after = np.union1d(before, vertices)
        if len(after) > len(before):
            parts[number] = _by_hand(labelling.parts.get(number), after.astype(np.int32))

    parts = {label: part for label, part in parts.items() if len(part.vertices)}
    if is_cropping:
        return replace(labelling, parts=parts)
    return _corrected(labelling, parts)


def renumber(labelling: Labelling, old: int, new: int) -> Labelling:
    """Gives a tooth a new number. If another tooth has that number, the two swap."""
    return _renumbered(labelling, {old: new, new: old})


def merge(labelling: Labelling, number: int, into: int) -> Labelling:
    """Gives all of one tooth to another."""
    return assign(labelling, labelling.parts[number].vertices, into)


def shift(labelling: Labelling, number: int, by: int) -> Labelling:
    """Moves a tooth one place, toward +z if `by` is 1 and toward -z if it is -1.

    The teeth in its way are pushed on as far as the next gap. If the arch ends before a gap, that is an error.
    """
    new_numbers = {}
    place = place_of(number)
    while teeth := _teeth_at(labelling, place):
        place += by
        if not _is_on_arch(place):
            raise MeiboDeskError("The numbering cannot shift that way: there is no place beyond the third molar.")
        for tooth in teeth:
            new_numbers[tooth] = _number_when_moved(tooth, jaw_of(tooth), place)
    return _renumbered(labelling, new_numbers)


def split(labelling: Labelling, posed: Scan, number: int, side: Mask) -> Labelling:
    """Splits a tooth in two. `side` says of each of its vertices which piece it is in.

    The pieces take the tooth's place and one beside it, in their order on the arch. If neither place beside it is
    free, the teeth behind it are shifted back.
    """
    vertices = labelling.parts[number].vertices
    if side.all() or not side.any():
        return labelling
    place = place_of(number)
    step = _step_to_new_place(labelling, place)
    if not _is_on_arch(place + step):
        raise MeiboDeskError("There is no number left for another tooth on this side.")
    in_the_way = _teeth_at(labelling, place + step)
    if in_the_way:
        labelling = shift(labelling, in_the_way[0], step)

    def distance_toward_new_place(piece: Array) -> float:
        return step * float(bearings_on_arch(posed.vertices[piece].mean(axis=0)))

    _, moving_piece = sorted([vertices[side], vertices[~side]], key=distance_toward_new_place)
    return assign(labelling, moving_piece, arch_of(jaw_of(number))[place + step])


def with_jaw(labelling: Labelling, jaw: Jaw) -> Labelling:
    """Renumbers the teeth as those of this jaw.

    Each tooth keeps its place, so its side changes name: an upper jaw's right is a lower jaw's left.
    Choosing the jaw is no judgement on any one tooth, so each keeps its origin and its certainty.
    """
    new_numbers = {tooth: _number_when_moved(tooth, jaw, place_of(tooth)) for tooth in labelling.teeth}
    if len(set(new_numbers.values())) < len(new_numbers):  # teeth of both jaws share a place
        return replace(_renumbered(labelling, new_numbers), jaw=jaw)
    parts = {new_numbers.get(label, label): part for label, part in labelling.parts.items()}
    return replace(labelling, parts=parts, jaw=jaw)


def unlabelled(labelling: Labelling) -> Labelling:
    """Drops the teeth, for a model to label again. The pose, the jaw and the cropping stay."""
    cropping = {label: part for label, part in labelling.parts.items() if label == REMOVED}
    return replace(labelling, parts=cropping, origin=None)


def uncropped(labelling: Labelling) -> Labelling:
    """Brings back, as gum, everything that was removed."""
    teeth = {label: part for label, part in labelling.parts.items() if label != REMOVED}
    return replace(labelling, parts=teeth)


def stray_vertices(scan: Scan, kept: Mask) -> Array:
    """Returns the indices of the `kept` vertices that are in small pieces, which hang free of the rest."""
    vertices = np.flatnonzero(kept)
    pieces = scan.close_pieces_of(vertices)
    sizes = np.bincount(pieces)
    return vertices.compress(sizes[pieces] < STRAY_SHARE * sizes.max(initial=0))


def _by_hand(before: Part | None, vertices: Array) -> Part:
    """Returns a tooth as a person has changed it. It keeps its id, and its contacts if it is much the same."""
    if before is None:
        return Part(vertices, BY_HAND)
    smaller, larger = sorted([len(before.vertices), len(vertices)])
    contacts = before.contacts if larger <= MAX_SIZE_RATIO * smaller else None
    return replace(before, vertices=vertices, origin=BY_HAND, certainty=None, contacts=contacts)


def _is_on_arch(place: int) -> bool:
    return 0 <= place < PLACES


def _teeth_at(labelling: Labelling, place: int) -> list[int]:
    """Returns the teeth that have a place. A deciduous tooth and its successor may share one."""
    return [tooth for tooth in labelling.teeth if place_of(tooth) == place]


def _step_to_new_place(labelling: Labelling, place: int) -> int:
    """Returns 1 or -1: toward the back of the mouth, unless only the place in front is free."""
    backward = 1 if place >= PLACES // 2 else -1
    for step in (backward, -backward):
        if _is_on_arch(place + step) and not _teeth_at(labelling, place + step):
            return step
    return backward


def _number_when_moved(tooth: int, jaw: Jaw, place: int) -> int:
    """Returns the number that a tooth has at a place. A deciduous tooth stays so, if that place can have one."""
    number = arch_of(jaw)[place]
    if is_deciduous(tooth):
        return deciduous(number) or number
    return number


def _renumbered(labelling: Labelling, new_numbers: Mapping[int, int]) -> Labelling:
    """Applies `new_numbers`, which are by old number. Teeth that come to have one number are merged."""
    parts: dict[int, Part] = {}
    for old, part in labelling.parts.items():
        new = new_numbers.get(old, old)
        if new in parts:
            parts[new] = Part(np.union1d(parts[new].vertices, part.vertices), BY_HAND)
        elif new != old:
            parts[new] = _by_hand(part, part.vertices)
        else:
            parts[new] = part
    return _corrected(labelling, parts)


def _corrected(labelling: Labelling, parts: dict[int, Part]) -> Labelling:
    """Returns a person's labelling with these parts, or the very same labelling if they change nothing."""
    if parts == labelling.parts:
        return labelling
    teeth = [label for label in parts if label != REMOVED]
    jaw = jaw_of(teeth[0]) if teeth else labelling.jaw
    return replace(labelling, parts=parts, origin=BY_HAND, jaw=jaw)
