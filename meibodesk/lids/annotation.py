"""Everything drawn on one lid, as an immutable value.

An `Annotation` has a `Tracing` for each layer that is drawn, and a tracing holds that layer's `Shape`s. Outlines are in
the picture's pixels, with the coordinates that `geometry.raster` describes.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from uuid import uuid4

import shapely

from meibodesk.layers import Layer, Origin
from meibodesk.lids.geometry.raster import Outline, as_outline
from meibodesk.lids.terms import GlandType, Lid

# The layers that a fully drawn lid has.
ANATOMY = (Layer.EYELID, Layer.ATROPHY, Layer.GLANDS)
# Every layer that a lid can have, from the bottom to the top.
LID_LAYERS = (*ANATOMY, Layer.UNREADABLE)
# The lines round two shapes with a narrower gap run together on screen.
TOUCHING_GAP_PX = 3


class Extent(StrEnum):
    """How much of the lid a layer was traced in: all of it, the middle half of its width, or a drawn region."""

    WHOLE = "whole"
    CENTRAL = "central"
    REGION = "region"


@dataclass(frozen=True)
class Shape:
    """One outlined thing: the eyelid, a gland, a patch of atrophy or an unreadable region."""

    outline: Outline
    # Who or what drew the outline.
    origin: Origin
    # What people call the shape within its layer, and a gland's value in a numbered mask.
    number: int = 1
    # It stays the same through edits and revisions.
    id: str = field(default_factory=lambda: uuid4().hex)
    # Whether a gland is a ghost (faint, but still visible), and who said so. None means that nobody has judged it.
    ghost: bool | None = None
    ghost_origin: Origin | None = None
    # How sure the model was of the outline, from 0 to 1. None for an outline that is not a model's.
    certainty: float | None = None
    # Whether a gland has been extended to the lid margin.
    completed: bool = False
    # Free text about the shape, which is stored with it.
    note: str = ""
    # The types that a person gave a gland, which overrule those of its outline. None means that nobody has.
    given_types: frozenset[GlandType] | None = None
    # The names of the lab's own marks that a person has given a gland.
    marks: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Tracing:
    """One layer that has been drawn. With no shapes it says that someone looked, and there is none."""

    origin: Origin
    shapes: tuple[Shape, ...] = ()
    extent: Extent = Extent.WHOLE
    # Where the layer was traced, if its extent is `Extent.REGION`.
    region: Outline | None = None
    # False for the pieces of a one-class gland mask, of which one may hold several glands.
    separated: bool = True
    # The setting with which release 0.1's rule derived atrophy. It is kept as stored, and nothing reads it.
    allowance: float = 1
    # For a layer that was drawn on a lid on its side: the turns, anticlockwise, that would set the picture upright.
    quarter_turns: int = 0
    # For atrophy that the rule derived: which lid the rule took it for.
    lid: Lid | None = None

    @classmethod
    def of(cls, outline: Outline, origin: Origin) -> "Tracing":
        """Returns a tracing with the outline as its one shape, or with no shape if the outline is empty."""
        if outline.is_empty:
            return cls(origin)
        return cls(origin, (Shape(outline, origin),))

    @cached_property
    def outline(self) -> Outline:
        """The area that all the shapes cover together."""
        if len(self.shapes) == 1:
            return self.shapes[0].outline
        return as_outline(shapely.union_all([shape.outline for shape in self.shapes]))

    @cached_property
    def touching(self) -> dict[str, list[str]]:
        """For each shape's id, the ids of the other shapes that it touches, or is too near to be told from."""
        outlines = [shape.outline for shape in self.shapes]
        touching: dict[str, list[str]] = {shape.id: [] for shape in self.shapes}
        if not outlines:
            return touching
        pairs = shapely.STRtree(outlines).query(outlines, "dwithin", distance=TOUCHING_GAP_PX)
        for first, second in pairs.T.tolist():
            if first != second:
                touching[self.shapes[first].id].append(self.shapes[second].id)
        return touching


@dataclass(frozen=True)
class Annotation:
    """All that is drawn on one picture of a lid.

    A layer that is absent from `layers` is not drawn. `ungradable` is empty, or says why the picture cannot be graded.
    """

    layers: Mapping[Layer, Tracing] = field(default_factory=dict)
    ungradable: str = ""

    def shapes(self, layer: Layer) -> tuple[Shape, ...]:
        """Returns a layer's shapes. A layer that is not drawn has none."""
        return self.layers[layer].shapes if layer in self.layers else ()

    def outline(self, layer: Layer) -> Outline:
        """Returns the area that a layer's shapes cover together. It is empty for a layer that is not drawn."""
        return self.layers[layer].outline if layer in self.layers else shapely.MultiPolygon()

    @property
    def glands(self) -> tuple[Shape, ...]:
        return self.shapes(Layer.GLANDS)

    @property
    def eyelid(self) -> Outline:
        return self.outline(Layer.EYELID)

    @property
    def quarter_turns(self) -> int:
        """How many quarter turns, anticlockwise, would set the lid upright. Any layer that knows may say so."""
        return max((tracing.quarter_turns for tracing in self.layers.values()), default=0)

    @property
    def no_eyelid(self) -> bool:
        """Whether someone looked and found that the picture shows no eyelid."""
        return Layer.EYELID in self.layers and not self.shapes(Layer.EYELID) and not self.glands

    @property
    def undrawn(self) -> list[Layer]:
        """The layers that are still to be drawn. A picture with no eyelid, or an ungradable one, needs none."""
        if self.no_eyelid or self.ungradable:
            return []
        return [layer for layer in ANATOMY if layer not in self.layers]

    def every_shape(self) -> Iterator[tuple[Layer, Shape]]:
        """Yields every shape with its layer, from the bottom layer to the top."""
        for layer in LID_LAYERS:
            for shape in self.shapes(layer):
                yield layer, shape

    def find(self, ids: Iterable[str]) -> list[tuple[Layer, Shape]]:
        """Returns the shapes that have these ids, each with its layer. Unknown ids are ignored."""
        wanted = set(ids)
        return [(layer, shape) for layer, shape in self.every_shape() if shape.id in wanted]

    def with_layer(self, layer: Layer, tracing: Tracing) -> "Annotation":
        """Returns a copy in which one layer is added or replaced."""
        return replace(self, layers={**self.layers, layer: tracing})

    def lying_at(self, quarter_turns: int) -> "Annotation":
        """Returns the same outlines, noted as those of a lid that so many quarter turns would set upright."""
        if quarter_turns == self.quarter_turns:
            return self
        layers = {layer: replace(tracing, quarter_turns=quarter_turns) for layer, tracing in self.layers.items()}
        return replace(self, layers=layers)

    def filled_from(self, other: "Annotation") -> "Annotation":
        """Returns a copy that takes from `other` the layers that are not drawn here."""
        return replace(self, layers={**other.layers, **self.layers})
