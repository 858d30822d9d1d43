"""Making other jaws out of one, at random. Lengths are millimetres in the standard pose."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from meibodesk.arrays import Array, Mask, unit
from meibodesk.jaws.reconstruction.depth_views import TEETH
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.scan import Scan

STRETCH_STDS = (0.04, 0.06, 0.04)  # along x, y and z
TAPER_STD = 0.003  # the arch widens toward its front by this share for each millimetre
WAVES = ((0.07, 0.5), (0.25, 0.15))  # long and short: the std of radians a millimetre, and of millimetres moved

TOOTH_SHIFT_STDS_MM = (0.25, 0.15, 0.25)
TOOTH_TURN_STDS_DEGREES = (2, 4, 2)
TOOTH_SIZE_STD = 0.03
# A crowded tooth stands several times as far out of line as the rest.
CROWDED_CHANCE = 0.06
CROWDED_FACTOR = 4

GAPS_CHANCE = 0.45
MAX_TEETH_GONE = 4

# Braces close the gap of a tooth that is taken out to make room, or that never grew.
CLOSED_GAP_CHANCE = 0.12
CLOSED_KINDS = (2, 4, 4, 4, 5, 5)  # counted from the midline: the lateral incisor, and the two premolars
CLOSED_SIDES = ((-1,), (1,), (-1, 1), (-1, 1))  # as signs of z
CLOSED_SHARE = 0.92  # of the gap
CLOSING_REACH = 1.7  # times the gap's width, over which the gum gives way, so that no fold marks the place
CLOSING_FADE_MM = 12  # from the midline, over which the palate's middle stays behind

TRIMMED_DEPTHS_MM = (-22, -15)  # the y of a scan's new lower edge
TRIMMED_BACKS_MM = (-38, -26)  # the x of its new back edge
UNTRIMMED_CHANCE = 0.6


def varied(jaw: ScanWithPlaces, rng: Generator) -> ScanWithPlaces:
    """Returns another jaw: its teeth stand otherwise, some may be gone, its arch is bent, and it may be trimmed."""
    jaw = _with_teeth_out_of_line(jaw, rng)
    if rng.random() < CLOSED_GAP_CHANCE and jaw.has_tooth.all():
        kind = rng.choice(CLOSED_KINDS)
        for side in CLOSED_SIDES[rng.integers(len(CLOSED_SIDES))]:
            jaw = with_gap_closed(jaw, kind, side)
    elif rng.random() < GAPS_CHANCE:
        gone_count = rng.integers(1, MAX_TEETH_GONE, endpoint=True)
        jaw = jaw.without_teeth(rng.permutation(TEETH) < gone_count)
    jaw = ScanWithPlaces(deformed(jaw.scan, rng), jaw.places)
    return jaw.part(_kept_after_random_trim(jaw.scan, rng))


def deformed(jaw: Scan, rng: Generator) -> Scan:
    """Returns the jaw with another arch form and palate, and with its teeth a little out of line."""
    points = jaw.vertices * rng.normal(1, STRETCH_STDS)
    points[:, 2] *= 1 + rng.normal(0, TAPER_STD) * points[:, 0]
    for frequency_std, amplitude_std in WAVES:
        waves = _random_waves(points, frequency_std, count=6, rng=rng)
        points += waves @ rng.normal(0, amplitude_std, (6, 3))
    return Scan(points.astype(np.float32), jaw.faces)


def with_gap_closed(jaw: ScanWithPlaces, kind: int, side: int) -> ScanWithPlaces:
    """Takes out the tooth that is `kind` from the midline on one `side`, and moves forward all that lies behind it."""
    teeth = np.arange(TEETH)
    gone = TEETH // 2 - 1 + kind if side > 0 else TEETH // 2 - kind
    backward = unit((jaw.tooth_middles[gone + side] - jaw.tooth_middles[gone - side]) * [1, 0, 1])
    gap_start, gap_end = np.quantile(jaw.scan.vertices[jaw.on_teeth(teeth == gone)] @ backward, [0.02, 0.98])

    healed = jaw.without_teeth(teeth == gone)
    points = healed.scan.vertices
    # Gum moves by how far back it lies, and a tooth moves as a whole or not at all.
    behind_gap = points @ backward - (gap_start + gap_end) / 2
    of_gum = np.clip(0.5 + behind_gap / (CLOSING_REACH * (gap_end - gap_start)), 0, 1)
    of_gum *= np.clip(side * points[:, 2] / CLOSING_FADE_MM, 0, 1)
    shares = healed.tooth_shares
    amounts = of_gum * (1 - shares.sum(axis=1)) + shares[:, side * (teeth - gone) > 0].sum(axis=1)
    return healed.with_vertices(points - np.outer(amounts, CLOSED_SHARE * (gap_end - gap_start) * backward))


def _with_teeth_out_of_line(jaw: ScanWithPlaces, rng: Generator) -> ScanWithPlaces:
    amounts = np.where(rng.random((TEETH, 1)) < CROWDED_CHANCE, CROWDED_FACTOR, 1)
    turns = Rotation.from_rotvec(amounts * rng.normal(0, TOOTH_TURN_STDS_DEGREES, (TEETH, 3)), degrees=True)
    sizes = rng.normal(1, TOOTH_SIZE_STD, (TEETH, 1, 1))
    shifts = amounts * rng.normal(0, TOOTH_SHIFT_STDS_MM, (TEETH, 3))
    return jaw.with_vertices(jaw.scan.vertices + jaw.shifts_with_teeth(sizes * turns.as_matrix(), shifts))


def _random_waves(points: Array, frequency_std: float, count: int, rng: Generator) -> Array:
    """Returns the value at each point (rows) of `count` plane waves (columns) with random directions and phases."""
    frequencies = rng.normal(0, frequency_std, (3, count))
    phases = rng.uniform(0, 7, count)  # a little over one period
    return np.asarray(np.sin(points @ frequencies + phases))


def _kept_after_random_trim(jaw: Scan, rng: Generator) -> Mask:
    """Returns the vertices that are left when a scan sometimes ends higher up and further forward, raggedly."""
    raggedness = _random_waves(jaw.vertices, frequency_std=0.12, count=5, rng=rng).sum(axis=1)
    x, y, _ = jaw.vertices.T + raggedness
    stays_whole = rng.random() < UNTRIMMED_CHANCE
    lower_edge = rng.uniform(*TRIMMED_DEPTHS_MM)
    back_edge = rng.uniform(*TRIMMED_BACKS_MM)
    return np.asarray(stays_whole | ((y > lower_edge) & (x > back_edge)))
