"""Where two labellings of a scan differ, and the labelling that is made by taking each difference from one of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from meibodesk.differences import (
    MIN_SHARED_OF_SMALLER,
    Choices,
    Difference,
    Side,
    linked_groups,
    side_taken,
    usual_side,
)
from meibodesk.jaws.edits.labels import assign
from meibodesk.jaws.edits.landmarks import landmark_text, with_contacts
from meibodesk.jaws.labelling import REMOVED, Labelling, Part
from meibodesk.jaws.numbering import jaw_of, place_of
from meibodesk.layers import BY_HAND, Layer
from meibodesk.wording import some_of

# Two people's vertices of one tooth that overlap by at least this IoU differ only slightly.
SLIGHT_IOU = 0.9
LANDMARKS = "Landmarks"  # the title of their difference


def find_differences(first: Labelling, second: Labelling) -> list[Difference]:
    """Returns the differences of the cropping, pose and shape, of the teeth along the arch, and of the landmarks."""
    differences = list(_tooth_differences(first, second))
    changes = []
    if not first.has_same(REMOVED, second):
        changes.append("cropping")
    if first.pose != second.pose:
        changes.append("pose")
    if first.sculpting != second.sculpting:
        changes.append("shape")
    if changes:
        accounts = (_describe_cropping(first), _describe_cropping(second))
        differences.insert(0, Difference(Layer.TEETH, some_of(changes).capitalize(), accounts))
    if first.landmarks != second.landmarks:
        differences.append(
            Difference(Layer.TEETH, LANDMARKS, (_describe_landmarks(first), _describe_landmarks(second)))
        )
    return differences


def _describe_landmarks(labelling: Labelling) -> str:
    return some_of([landmark_text(*landmark) for landmark in labelling.landmarks.items()]) or "none"


def _describe_cropping(labelling: Labelling) -> str:
    removed_count = len(labelling.vertices_of(REMOVED))
    return f"{removed_count:,} vertices cropped" if removed_count else "not cropped"


def _tooth_differences(first: Labelling, second: Labelling) -> Iterator[Difference]:
    """Yields a difference for each stretch whose teeth differ. Numbers that are out by one make one such stretch."""
    groups = linked_groups(first.teeth, second.teeth, _links(first, second))
    groups.sort(key=lambda group: place_of([*group[0], *group[1]][0]))
    for ones, others in groups:
        if ones == others and all(_is_same_tooth(first, second, tooth) for tooth in ones):
            continue
        parts = (frozenset[str | int](ones), frozenset[str | int](others))
        if ones != others or len(ones) > 1:
            accounts = (_name_teeth(ones), _name_teeth(_in_order_of_spots(others, second, ones, first)))
            yield Difference(Layer.TEETH, "Numbers", accounts, parts)
            continue
        one, other = first.parts[ones[0]], second.parts[ones[0]]
        shared = len(np.intersect1d(one.vertices, other.vertices, assume_unique=True))
        is_slight = shared >= SLIGHT_IOU * (len(one.vertices) + len(other.vertices) - shared)
        accounts = (f"{len(one.vertices):,} vertices", f"{len(other.vertices):,} vertices")
        if one.contacts != other.contacts:
            accounts = (_describe_contacts(one), _describe_contacts(other))
            is_slight = False
        usual = usual_side(one.origin, other.origin) if is_slight else None
        yield Difference(Layer.TEETH, f"Tooth {ones[0]}", accounts, parts, usual)


def _is_same_tooth(first: Labelling, second: Labelling, number: int) -> bool:
    return first.has_same(number, second) and first.parts[number].contacts == second.parts[number].contacts


def _describe_contacts(part: Part) -> str:
    return f"{math.dist(*part.contacts):.2f} mm wide" if part.contacts else "width estimated"


def _in_order_of_spots(teeth: Sequence[int], of: Labelling, spots: Sequence[int], spots_of: Labelling) -> list[int]:
    """Orders one version's teeth by which of another version's each lies on, so that two swapped numbers show."""

    def position(tooth: int) -> int:
        shared = [len(np.intersect1d(of.vertices_of(tooth), spots_of.vertices_of(spot))) for spot in spots]
        return int(np.argmax(shared)) if any(shared) else len(spots)

    return sorted(teeth, key=position)


def _name_teeth(teeth: Sequence[int]) -> str:
    return " ".join(map(str, teeth)) or "gum"


def _links(first: Labelling, second: Labelling) -> Iterator[tuple[int, int]]:
    """Yields the indices of every two teeth that have the same number, or lie on the same spot."""
    vertex_count = 1 + max((part.vertices[-1] for each in (first, second) for part in each.parts.values()), default=0)
    second_labels = second.labels(vertex_count)
    for one_index, one in enumerate(first.teeth):
        vertices = first.vertices_of(one)
        shared_by_label = np.bincount(second_labels[vertices], minlength=REMOVED)
        for other_index, other in enumerate(second.teeth):
            smaller = min(len(vertices), len(second.vertices_of(other)))
            if one == other or shared_by_label[other] >= MIN_SHARED_OF_SMALLER * smaller:
                yield one_index, other_index


def combine(versions: tuple[Labelling, Labelling], differences: Sequence[Difference], choices: Choices) -> Labelling:
    """Returns the labelling that has each difference from its chosen side."""
    sides = {difference: side_taken(difference, choices) for difference in differences}
    if len(set(sides.values())) < 2:
        return versions[next(iter(sides.values()), Side.FIRST)]

    landmarks = versions[Side.FIRST].landmarks
    for difference in differences:
        if difference.title == LANDMARKS:
            landmarks = versions[sides.pop(difference)].landmarks

    # The cropping, the pose and the shape come with the version that the teeth are put into.
    base_side = next((side for difference, side in sides.items() if not any(difference.parts)), Side.FIRST)
    mixed = versions[base_side]
    for difference, side in sides.items():
        if side is not base_side:
            kept = {label: part for label, part in mixed.parts.items() if label not in difference.parts[base_side]}
            mixed = replace(mixed, parts=kept)
            for tooth in sorted(map(int, difference.parts[side])):
                mixed = assign(mixed, versions[side].vertices_of(tooth), tooth)
                if tooth in mixed.parts:
                    mixed = with_contacts(mixed, tooth, versions[side].parts[tooth].contacts)
    return replace(mixed, landmarks=landmarks, origin=BY_HAND, jaw=jaw_of(mixed.teeth[0]) if mixed.teeth else mixed.jaw)
