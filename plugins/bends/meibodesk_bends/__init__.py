"""Counts the bends of each gland: the stretches over which its centreline turns one way by 45 degrees or more."""

from statistics import fmean

import numpy as np
import shapely

from meibodesk.plugins import Array, GlandMeasurement, GlandMeasures, LidMeasurement, LidMeasures, Plugin

LEAST_TURN = np.radians(45)
STEPS = 4  # to a gland's width; the heading is taken over one width, so that a ragged edge makes no bend


def bends_of(line: Array, width: float) -> int:
    """A bend lasts until the line has turned as far back, so a long arc is one bend and an S is two."""
    path = shapely.LineString(line)
    stations = np.linspace(0, path.length, round(STEPS * path.length / width) + 1)
    points = shapely.get_coordinates(shapely.line_interpolate_point(path, stations))
    across, down = (points[STEPS:] - points[:-STEPS]).T
    count, side, least, most = 0, 0, np.inf, -np.inf  # the extreme headings since the last bend began
    for heading in np.unwrap(np.arctan2(down, across)).tolist():
        least, most = min(least, heading), max(most, heading)
        if side <= 0 and heading - least >= LEAST_TURN:
            count, side, most = count + 1, 1, heading
        elif side >= 0 and most - heading >= LEAST_TURN:
            count, side, least = count + 1, -1, heading
    return count


def bends(gland: GlandMeasures, _: LidMeasures) -> int:
    return sum(bends_of(line, max(gland.width_px, 1)) for line in gland.centrelines)


def mean_bends(lid: LidMeasures) -> float | None:
    return fmean(bends(gland, lid) for gland in lid.glands) if lid.glands else None


plugin = Plugin(
    interface=1,
    offers=[
        GlandMeasurement("bends", "Bends", "", "Turns of the centreline by 45 degrees or more", bends),
        LidMeasurement("mean_bends", "Mean bends", "", "Mean number of bends of a gland", mean_bends),
    ],
)
