"""The models and rules that together pre-draw a lid. Importing this imports torch."""

from dataclasses import dataclass, replace
from pathlib import Path

from meibodesk.formats.model_files import Task, read_info, shipped_model
from meibodesk.lids.annotation import Annotation, Layer
from meibodesk.lids.raster import Array
from meibodesk.lids.rules import GHOST_RULE, derive_atrophy, ghost_chances, with_ghosts
from meibodesk.lids.terms import Lid
from meibodesk.models.devices import choose_device
from meibodesk.models.ghost_model import GhostModel
from meibodesk.models.lid_model import Drawing, LidModel


@dataclass(frozen=True)
class Drawer:
    lids: LidModel
    ghosts: GhostModel | None = None

    @classmethod
    def load(cls, device_name: str, chosen: Path | None, current: dict[Task, Path | None] | None = None) -> "Drawer":
        """`chosen` takes the place of the `current` model for its task; the shipped models are the default."""
        folders = dict(current or {task: shipped_model(task) for task in Task})
        if chosen:
            folders[read_info(chosen).task] = chosen
        device = choose_device(device_name)
        lids, ghosts = folders[Task.LIDS], folders[Task.GHOSTS]
        assert lids is not None
        return cls(LidModel.load(lids, device), GhostModel.load(ghosts, device) if ghosts else None)

    def draw(self, pixels: Array, lid: Lid | None = None, given: Annotation | None = None) -> Drawing:
        """Draws the layers that `given` lacks, to fit the ones that it has. A known `lid` is taken as true."""
        given = given or Annotation()
        drawing = self.lids.draw(pixels, given.eyelid)
        annotation, lid = given.filled_from(drawing.annotation), lid or drawing.lid
        if Layer.GLANDS not in given.layers and annotation.glands:
            chances = (self.ghosts.chances if self.ghosts else ghost_chances)(annotation, pixels)
            annotation = with_ghosts(annotation, chances, self.ghosts.origin if self.ghosts else GHOST_RULE)
        if Layer.ATROPHY not in annotation.layers and lid:
            annotation = derive_atrophy(annotation, lid)
        if annotation.glands and annotation.eyelid.is_empty and Layer.EYELID not in given.layers:
            annotation = given  # a person's glands show that there is an eyelid, which the model missed
        return replace(drawing, annotation=annotation, lid=lid)
