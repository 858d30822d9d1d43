"""Labelling the teeth of a scan in any pose."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import nn

from meibodesk.arrays import Array
from meibodesk.formats.model_files import Design, Graph, ModelInfo, Task
from meibodesk.jaws.edits.labels import unlabelled
from meibodesk.jaws.labelling import Labelling, Part
from meibodesk.jaws.numbering import GUM, NO_PLACE, PLACES, Jaw, arch_of
from meibodesk.jaws.pose import PosedJaw, crowns_of, rotation_about
from meibodesk.jaws.predrawing.borders import blend_from_samples, classes_of_vertices
from meibodesk.jaws.predrawing.pose_search import Reading, choose_cusp_pose, search_pose
from meibodesk.jaws.predrawing.teeth_finding import FoundTeeth, Votes, find_teeth
from meibodesk.jaws.samples import Samples, near_teeth
from meibodesk.jaws.scan import Scan, matrix_of
from meibodesk.jaws.usual_arch import Crowns, upper_log_odds
from meibodesk.models.core.model import TrainedModel, with_fallback
from meibodesk.models.research.green.teeth import GreenTeethNetwork
from meibodesk.models.research.published.lattice import LatticeNetwork
from meibodesk.models.research.published.voxels import VoxelDetector
from meibodesk.models.teeth.network import SPACINGS_MM, TeethNetwork, concatenated, level_arrays

# A first pass finds roughly where the teeth are.
ROUGH_TOOTH_PROBABILITY = 0.3
MIN_TOOTH_SAMPLES = 100
GUM_MARGIN_MM = 3.5  # the later passes see so much gum around them, whatever else was scanned

# The later passes are averaged. They see the jaw turned a little each way about each axis, and two of them mirror it.
MIRROR = matrix_of(np.diag([1.0, 1, -1]))
VIEWS = (
    rotation_about(1, 3) @ rotation_about(2, 4) @ rotation_about(0, 3),
    MIRROR @ rotation_about(1, 3) @ rotation_about(2, -4) @ rotation_about(0, 3),
    rotation_about(1, -3) @ rotation_about(2, -4) @ rotation_about(0, -3),
    MIRROR @ rotation_about(1, -3) @ rotation_about(2, 4) @ rotation_about(0, -3),
)
# A model of MeiboDesk 0.1 keeps its views, which are turned about y alone, and so labels as it did.
LEVEL_VIEWS = tuple(mirror @ rotation_about(1, degrees) for degrees in (3, -3) for mirror in (np.eye(4), MIRROR))
AS_POSED = np.eye(4)

# Those that learn by gradients, each of which is built with a graph.
NETWORKS: dict[Design, Callable[..., nn.Module]] = {
    Design.OWN: TeethNetwork,
    Design.LATTICE: LatticeNetwork,
    Design.VOXEL: VoxelDetector,
}


@dataclass(frozen=True, eq=False)
class _Outputs:
    """The network's outputs for a jaw's samples, side by side in one table so that they can be blended and averaged."""

    table: Array  # (samples, 1 + `PLACES` + 3)
    upper_log_odds: float  # above 0 for an upper jaw

    @property
    def tooth(self) -> Array:
        """Each sample's probability of being on a tooth."""
        return self.table[:, 0]

    @property
    def places(self) -> Array:
        """The probabilities of that tooth's place."""
        return self.table[:, 1 : 1 + PLACES]

    @property
    def to_middle(self) -> Array:
        """The step to that tooth's middle."""
        return self.table[:, 1 + PLACES :]

    def likelier_jaw(self, teeth: FoundTeeth, samples: Samples) -> Jaw:
        """Weighs the network's log odds, as a mean over the teeth's surface, with those from how they are spaced."""
        crowns = Crowns.of(samples.points, samples.normals, _places_of_samples(teeth))
        return Jaw.UPPER if self.upper_log_odds + upper_log_odds(crowns.places, crowns.middles) > 0 else Jaw.LOWER

    def votes(self, samples: Samples) -> Votes:
        return Votes(self.tooth, self.places, middles=samples.points + self.to_middle)


def _places_of_samples(teeth: FoundTeeth) -> Array:
    return np.asarray(np.array([NO_PLACE, *teeth.places])[teeth.probabilities.argmax(axis=1)])


class TeethModel(TrainedModel[nn.Module]):
    """A teeth network of any design, ready to label scans."""

    task = Task.TEETH

    @staticmethod
    def network_builder(info: ModelInfo) -> Callable[..., nn.Module]:
        if info.design is Design.GREEN:
            return GreenTeethNetwork
        return partial(NETWORKS[info.design], graph=info.graph or Graph.FIXED)

    def label(self, scan: Scan, given: Labelling | None = None) -> Labelling:
        """Labels a scan that is in millimetres. If it shows no jaw, the result has no teeth.

        The pose, the jaw and the cropping that are `given` are taken as true. Its teeth are replaced.
        """
        given = given or Labelling()
        without_teeth = replace(unlabelled(given), origin=self.origin)
        search = search_pose if self.info.posed_by_teeth else choose_cusp_pose
        posed = PosedJaw.of(scan, without_teeth, partial(search, read=self._read, spacing=SPACINGS_MM[0]))
        if posed is None:
            return without_teeth
        samples = self._samples_near_teeth(crowns_of(posed.samples))
        if samples is None:
            return without_teeth

        outputs = self._mean_over_views(samples)
        teeth = find_teeth(outputs.votes(samples))
        jaw = given.jaw or outputs.likelier_jaw(teeth, samples)
        parts = self._parts(teeth, jaw, posed, samples, vertex_count=len(scan.vertices))
        return replace(without_teeth, parts={**parts, **without_teeth.parts}, jaw=jaw).posed(posed.pose)

    def _read(self, crowns: Samples) -> Reading:
        """Numbers the teeth roughly, in one pass."""
        outputs = self._predict(crowns, AS_POSED)
        teeth = find_teeth(outputs.votes(crowns))
        merit = float(outputs.tooth @ outputs.places.max(axis=1) ** 2)
        return Reading(_places_of_samples(teeth), outputs.likelier_jaw(teeth, crowns), teeth.certainties, merit)

    def _samples_near_teeth(self, crowns: Samples) -> Samples | None:
        """Makes the first pass, and returns the samples on the teeth and near them. With no teeth, it returns None."""
        rough = crowns.thinned(SPACINGS_MM[0])
        on_teeth = rough.points[self._predict(rough, AS_POSED).tooth > ROUGH_TOOTH_PROBABILITY]
        if len(on_teeth) < MIN_TOOTH_SAMPLES:
            return None
        return crowns[near_teeth(crowns.points, on_teeth, GUM_MARGIN_MM)]

    def _mean_over_views(self, samples: Samples) -> _Outputs:
        views = VIEWS if self.info.posed_by_teeth else LEVEL_VIEWS
        of_views = [self._predict(samples, view) for view in views]
        return _Outputs(
            table=np.mean([outputs.table for outputs in of_views], axis=0),
            upper_log_odds=float(np.mean([outputs.upper_log_odds for outputs in of_views])),
        )

    @with_fallback
    def _predict(self, samples: Samples, view: Array) -> _Outputs:
        """Runs the network on the samples as a `view` turns or mirrors them, and gives outputs in the standard pose."""
        shown = samples.moved(view).thinned(SPACINGS_MM[0])
        levels = [level.on(self.device) for level in level_arrays([shown])]
        normals = torch.from_numpy(concatenated([shown.normals])).to(self.device)
        self.network.eval()
        with torch.inference_mode():
            prediction = self.network(levels, normals)

        tooth = prediction.tooth.sigmoid()
        places = prediction.places.softmax(dim=1)
        if np.linalg.det(view) < 0:  # in a mirror, the places run the other way
            places = places.flip(1)
        to_middle = prediction.to_middle.cpu().numpy() @ view[:3, :3]
        table = np.column_stack([tooth.cpu(), places.cpu(), to_middle]).astype(np.float32)

        # A view's transpose undoes it.
        for_every_sample, _ = blend_from_samples(table, shown.moved(view.T), samples.points, samples.normals)
        return _Outputs(for_every_sample, upper_log_odds=float(prediction.upper @ tooth / tooth.sum().clamp(min=1)))

    def _parts(
        self, teeth: FoundTeeth, jaw: Jaw, posed: PosedJaw, samples: Samples, vertex_count: int
    ) -> dict[int, Part]:
        """Carries the teeth from the samples to the original scan's vertices, and returns them by FDI number."""
        numbers = [arch_of(jaw)[place] for place in teeth.places]
        label_of_class = np.array([GUM, *numbers])
        labels = np.full(vertex_count, GUM, np.uint8)
        labels[posed.kept] = label_of_class[classes_of_vertices(posed.scan, samples, teeth.probabilities)]

        certainties = dict(zip(numbers, teeth.certainties, strict=True))
        parts = Labelling.of(labels, self.origin, jaw).parts
        return {number: replace(part, certainty=round(certainties[number], 3)) for number, part in parts.items()}
