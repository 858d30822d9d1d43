"""Generated meibography pictures whose outlines are known exactly, for training, tests and the demo.

`anatomy` makes the shapes, and `photograph` paints them.

Each random number is drawn where it is used, from the range written there. The order of the draws decides which lid a
seed gives.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from meibodesk.arrays import Array
from meibodesk.layers import Layer, Origin, Source
from meibodesk.lids.annotation import Annotation, Shape, Tracing
from meibodesk.lids.edits.basic import without_slivers
from meibodesk.lids.geometry.raster import Outline
from meibodesk.lids.synthetic.anatomy import random_gland_ends, random_glands, random_plate
from meibodesk.lids.synthetic.photograph import photograph
from meibodesk.lids.terms import Lid

GENERATED_ORIGIN = Origin(Source.IMPORT, "generated")

GHOST_PROBABILITY = 0.08


@dataclass(frozen=True)
class GeneratedLid:
    """An 8-bit grey picture of `anatomy.SIZE`, which lid it shows, and its true eyelid, atrophy and glands."""

    pixels: Array
    lid: Lid
    annotation: Annotation


def generate_lid(seed: int, lid: Lid | None = None, loss: float | None = None) -> GeneratedLid:
    """Generates a lid. The same arguments always give the same picture and outlines.

    `loss` is roughly the share of each gland's length that is gone, from 0 to 1. What is None is chosen at random.
    """
    rng = np.random.default_rng(seed)
    if lid is None:
        lid = Lid.UPPER if rng.random() < 0.5 else Lid.LOWER
    if loss is None:
        loss = float(np.clip(rng.uniform(-0.2, 0.7), 0, 1))  # the range starts below 0, so some lids have no loss

    plate = random_plate(rng, lid)
    gland_ends = random_gland_ends(rng, loss)
    eyelid = plate.band(near=0, far=1)
    atrophy = without_slivers(plate.band(near=gland_ends, far=1))
    glands = _as_shapes(rng, random_glands(rng, plate, lid, gland_ends))

    layers = {
        Layer.EYELID: Tracing.of(eyelid, GENERATED_ORIGIN),
        Layer.ATROPHY: Tracing.of(atrophy, GENERATED_ORIGIN),
        Layer.GLANDS: Tracing(GENERATED_ORIGIN, glands),
    }
    return GeneratedLid(photograph(rng, plate, lid, glands), lid, Annotation(layers))


def _as_shapes(rng: Generator, outlines: list[Outline]) -> tuple[Shape, ...]:
    """Numbers the glands, and makes a few of them ghosts."""
    shapes = []
    for number, outline in enumerate(outlines, 1):
        is_ghost = bool(rng.random() < GHOST_PROBABILITY)
        shapes.append(Shape(outline, GENERATED_ORIGIN, number, ghost=is_ghost, ghost_origin=GENERATED_ORIGIN))
    return tuple(shapes)
