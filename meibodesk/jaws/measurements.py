"""Tooth and arch widths of a labelled jaw in the standard pose, and Bolton's ratios. Lengths are millimetres."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from meibodesk.arrays import Array, lengths, unit
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import Jaw, arch_of, permanent
from meibodesk.jaws.scan import Scan, principal_axes, transform

# The kinds of tooth (the second digit of an FDI number) between whose left and right the arch's width is measured.
ARCH_WIDTHS = {3: "canine", 4: "first premolar", 5: "second premolar", 6: "first molar"}
CANINE = 3
# Bolton's ratios take the teeth up to this kind, on both sides: the six front teeth, or all up to the first molars.
BOLTON_KINDS = {"anterior": 3, "overall": 6}
# A piece of a tooth with fewer vertices than this share of its largest is a stray, and is not measured.
MIN_PIECE_SHARE = 0.25

# Contact points are looked for in this upper share of a crown's height, and this middle share of its thickness.
CONTACT_HEIGHT_SHARE = 0.55
CONTACT_THICKNESS_SHARE = 0.45
CONTACT_PATCH_MM = 0.15  # a contact point is the middle of the vertices that reach to within this of the furthest
INCISAL_EDGE_MM = 1.5  # an incisor's own direction is that of so much of its top
MIN_EDGE_VERTICES = 8
MAX_INCISOR_TURN_COSINE = 0.5  # an edge that seems turned further from the arch is a chip or a point

# 24 unit vectors, evenly spread around the occlusal plane.
_HEADINGS = np.array([[np.cos(angle), 0, np.sin(angle)] for angle in np.linspace(0, 2 * np.pi, 24, endpoint=False)])


@dataclass(frozen=True, eq=False)
class ToothMeasures:
    """The size and position of one crown."""

    number: int
    width: float | None  # along the arch; it is unknown for a lone tooth
    height: float
    tip: Array  # the highest vertex
    middle: Array  # as seen from above, at the tip's height
    contacts: Array | None  # (2, 3): a person's, or else estimated; they are unknown for a lone tooth

    @property
    def contact_width(self) -> float | None:
        return None if self.contacts is None else float(lengths(self.contacts[1] - self.contacts[0]))


@dataclass(frozen=True)
class JawMeasures:
    """A jaw's teeth in their order along the arch, and those of the `ARCH_WIDTHS` for which it has both teeth."""

    teeth: tuple[ToothMeasures, ...]
    arch_widths: dict[str, float]


def measure_jaw(posed: Scan, labelling: Labelling) -> JawMeasures:
    """Measures a jaw that stands in the labelling's pose.

    Only extremes are used, and no means of vertices, so that the figures do not depend on where the mesh is dense.
    """
    assert labelling.matrix is not None
    crowns = {number: _without_strays(posed, labelling.parts[number].vertices) for number in labelling.teeth}
    middles = [_middle_from_above(crown) for crown in crowns.values()]
    teeth = []
    for index, (number, crown) in enumerate(crowns.items()):
        direction = _direction_of_arch(middles, index)
        width = None if direction is None else float(np.ptp(crown @ direction))
        contacts = None if direction is None else _contact_points(crown, number, direction)
        if placed := labelling.parts[number].contacts:
            contacts = transform(labelling.matrix, np.array(placed))
        heights = crown[:, 1]
        tip = crown[heights.argmax()]
        teeth.append(ToothMeasures(number, width, float(np.ptp(heights)), tip, middles[index], contacts))
    return JawMeasures(tuple(teeth), _arch_widths(teeth))


def bolton_ratios(upper: Mapping[int, float], lower: Mapping[int, float]) -> dict[str, float]:
    """Returns each of `BOLTON_KINDS` for which every tooth is there: the lower teeth's widths, in percent of the upper.

    The arguments are the widths between contact points, by FDI number.
    """
    ratios = {}
    for name, last_kind in BOLTON_KINDS.items():
        of_upper, of_lower = (
            [widths.get(number) for number in arch_of(jaw) if number % 10 <= last_kind]
            for jaw, widths in ((Jaw.UPPER, upper), (Jaw.LOWER, lower))
        )
        if all(of_upper) and all(of_lower):
            ratios[name] = 100 * sum(filter(None, of_lower)) / sum(filter(None, of_upper))
    return ratios


def main_pieces(scan: Scan, vertices: Array) -> list[Array]:
    """Returns the vertices of each piece of a tooth that is no stray. Nearly always there is one."""
    pieces = scan.close_pieces_of(vertices)
    sizes = np.bincount(pieces)
    return [vertices[pieces == piece] for piece in np.flatnonzero(sizes >= MIN_PIECE_SHARE * sizes.max())]


def _without_strays(scan: Scan, vertices: Array) -> Array:
    return np.asarray(scan.vertices[np.concatenate(main_pieces(scan, vertices))], float)


def _contact_points(crown: Array, number: int, along_arch: Array) -> Array:
    """Estimates where a crown would touch its two neighbours: at its ends, along its own direction."""
    heights = crown[:, 1]
    along = along_arch
    edge = crown[heights > heights.max() - INCISAL_EDGE_MM] * [1, 0, 1]
    if number % 10 < CANINE and len(edge) >= MIN_EDGE_VERTICES:
        along_edge = principal_axes(edge - edge.mean(axis=0))[-1]
        if abs(along_edge @ along_arch) > MAX_INCISOR_TURN_COSINE:
            along = along_edge * np.sign(along_edge @ along_arch)

    upper_part = crown[heights >= heights.max() - CONTACT_HEIGHT_SHARE * np.ptp(heights)]
    across = upper_part @ np.cross(along, [0, 1, 0])
    is_central = np.abs(across - (across.min() + across.max()) / 2) <= CONTACT_THICKNESS_SHARE * np.ptp(across) / 2
    candidates = upper_part[is_central] if is_central.any() else upper_part
    contacts = []
    for outward in (-along, along):
        reaches = candidates @ outward
        patch = candidates[reaches >= reaches.max() - CONTACT_PATCH_MM].mean(axis=0)
        contacts.append(patch + (reaches.max() - patch @ outward) * outward)
    return np.array(contacts)


def _arch_widths(teeth: Sequence[ToothMeasures]) -> dict[str, float]:
    """Measures between the tips of the canines, and between the middles of the other teeth."""
    widths = {}
    for kind, name in ARCH_WIDTHS.items():
        of_kind = [tooth for tooth in teeth if tooth.number % 10 == kind]
        if len(of_kind) != 2:
            continue
        first, second = of_kind
        if permanent(first.number) == permanent(second.number):
            continue  # a deciduous tooth and its successor, on one side
        across = first.tip - second.tip if kind == CANINE else first.middle - second.middle
        widths[name] = float(lengths(across))
    return widths


def _middle_from_above(crown: Array) -> Array:
    """Returns the Steiner point of the crown's outline, a centre that depends only on how far it reaches each way."""
    reaches = (crown @ _HEADINGS.T.astype(crown.dtype)).max(axis=0)
    in_plane = 2 * reaches @ _HEADINGS / len(_HEADINGS)
    return np.asarray(in_plane + np.array([0, crown[:, 1].max(), 0], float))


def _direction_of_arch(middles: list[Array], index: int) -> Array | None:
    """Returns the level unit vector along the arch at a tooth, from its neighbours. A lone tooth has none."""
    with_neighbours = middles[max(index - 1, 0) : index + 2]
    steps = np.diff(with_neighbours, axis=0) * [1, 0, 1]
    if not steps.any():
        return None
    return unit(unit(steps).sum(axis=0))
