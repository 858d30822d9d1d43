"""The models and rules that pre-draw a lid or label a scan. Importing this imports torch."""

from dataclasses import dataclass, replace
from pathlib import Path

from meibodesk.arrays import Array
from meibodesk.errors import FileError
from meibodesk.formats.model_files import Task, read_info, shipped_model
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.rules import GHOST_RULE, derive_atrophy, ghost_chances, with_ghosts
from meibodesk.lids.terms import Lid
from meibodesk.models.devices import choose_device
from meibodesk.models.ghost_model import GhostModel
from meibodesk.models.lid_model import Drawing, LidModel
from meibodesk.models.teeth_model import TeethModel

Folders = dict[Task, Path | None]


def _folders(chosen: Path | None, current: Folders | None) -> Folders:
    """`chosen` takes the place of the `current` model for its task; the shipped models are the default."""
    return (current or {task: shipped_model(task) for task in Task}) | (
        {read_info(chosen).task: chosen} if chosen else {}
    )


def load_teeth_model(device_name: str, chosen: Path | None, current: Folders | None = None) -> TeethModel:
    folder = _folders(chosen, current)[Task.TEETH] if current or not chosen else chosen
    assert folder is not None
    return TeethModel.load(folder, choose_device(device_name))


@dataclass(frozen=True)
class Drawer:
    lids: LidModel
    ghosts: GhostModel | None = None

    @classmethod
    def load(cls, device_name: str, chosen: Path | None, current: Folders | None = None) -> "Drawer":
        if chosen and not current and read_info(chosen).task is Task.TEETH:
            raise FileError(chosen, "this is a model for teeth, not for lids")
        folders = _folders(chosen, current)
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
