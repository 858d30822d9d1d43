"""What a model knows of jaws before it sees a picture: the usual upper and lower jaw, and how their teeth vary.

The names of the fields here are stored in model files. Arrays "by tooth" are as in `placed_scan`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meibodesk.arrays import Array
from meibodesk.errors import MeiboDeskError
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.depth_views import TEETH
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.usual_jaw import UsualJaw
from meibodesk.jaws.reconstruction.visibility import shown_areas
from meibodesk.jaws.scan import Scan

TRAITS = 4  # of each tooth: the x, y and z of its middle, and its radius


@dataclass(frozen=True, eq=False)
class JawTemplate:
    """The usual upper or lower jaw. `covariance` is that of the `TRAITS` of every tooth, one tooth after another."""

    is_upper: bool
    usual: UsualJaw
    covariance: Array

    @classmethod
    def of(cls, jaw: Jaw, examples: Sequence[ScanWithPlaces]) -> "JawTemplate":
        """Averages meshes in the standard pose. How teeth vary is learned from the fullest arches and their mirrors."""
        usual = UsualJaw.of(examples)
        wanted = ScanWithPlaces(usual.mesh, usual.places).has_tooth
        either_way = [*examples, *(example.mirrored() for example in examples)]
        full = [example for example in either_way if example.has_tooth[wanted].all()]
        traits = np.array([np.column_stack([example.tooth_middles, example.tooth_radii]) for example in full])
        departures = ((traits - traits.mean(axis=0)) * wanted[:, None]).reshape(len(full), -1)
        return cls(jaw is Jaw.UPPER, usual, (departures.T @ departures / len(full)).astype(np.float32))

    @property
    def jaw(self) -> Jaw:
        return Jaw.UPPER if self.is_upper else Jaw.LOWER

    @cached_property
    def mesh(self) -> ScanWithPlaces:
        return ScanWithPlaces(self.usual.mesh, self.usual.places)

    @cached_property
    def shown_tooth_areas(self) -> dict[Aspect, Array]:
        """How much of a picture from each aspect each tooth covers, by tooth."""
        places = self.usual.places
        return {
            aspect: np.bincount(places, shown_areas(aspect.camera.axes, self.mesh), minlength=1 + TEETH)[1:]
            for aspect in Aspect
        }

    @cached_property
    def nearest_teeth(self) -> tuple[Array, Array]:
        """For each vertex, the distance to the nearest vertex of any tooth, and that vertex's index."""
        on_teeth = np.flatnonzero(self.usual.places)
        distances, nearest = Scan(self.usual.mesh.vertices[on_teeth]).nearest(self.usual.mesh.vertices)
        return distances, on_teeth[nearest]


@dataclass(frozen=True, eq=False)
class Templates:
    """A template for each jaw that a model has learned from."""

    known: list[JawTemplate]

    @property
    def jaws(self) -> list[Jaw]:
        return [template.jaw for template in self.known]

    def likelier(self, upper_log_odds: float) -> Jaw:
        """Returns the jaw that the odds favour, or else the only one that is known."""
        favoured = Jaw.UPPER if upper_log_odds >= 0 else Jaw.LOWER
        return favoured if favoured in self.jaws else self.jaws[0]

    def of(self, jaw: Jaw) -> JawTemplate:
        if jaw not in self.jaws:
            raise MeiboDeskError(f"This model has learned from no {jaw} jaw. Choose another, such as the shipped one.")
        return self.known[self.jaws.index(jaw)]
