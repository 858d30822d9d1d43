"""The models and rules that pre-draw a lid. Importing this imports torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from meibodesk.arrays import Array
from meibodesk.errors import FileError
from meibodesk.formats.grade_models import read_grade_model
from meibodesk.formats.model_files import INFO_FILE, Task, read_info
from meibodesk.layers import Layer, Origin, Source
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.atrophy.plate import Plate
from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.doubts import Doubt
from meibodesk.lids.geometry.raster import Outline, Size, read_only
from meibodesk.lids.measuring.suggested_grade import GradeModel
from meibodesk.lids.predrawing.ghosts import GHOST_RULE, ghost_chances, with_ghosts
from meibodesk.lids.predrawing.hints import NO_HINTS, Hints
from meibodesk.lids.terms import Lid
from meibodesk.models.core.devices import choose_device
from meibodesk.models.ghosts.model import GhostModel
from meibodesk.models.lids.model import Drawing, LidModel
from meibodesk.plugins import Equipment, LidDrawer, PreDrawer, Proposal
from meibodesk.workflows.jobs.model_folders import ModelFolders, model_folders
from meibodesk.workflows.plugins.proposals import annotation_of, checked_certainty
from meibodesk.workflows.plugins.registry import registry

LID_TASKS = (Task.LIDS, Task.GHOSTS, Task.GRADES)


class ModelChoice(NamedTuple):
    """What a job draws with: a model's folder for each of its tasks, and a pre-drawer."""

    folders: ModelFolders
    pre_drawer: PreDrawer


def choose_models(
    tasks: Sequence[Task], chosen: Path | None, current: ModelFolders | None = None, usual: PreDrawer | None = None
) -> ModelChoice:
    """Reads the user's `--model`, which for a job that draws lids is a model's folder or a pre-drawer's name.

    `current` are a study's models and `usual` is its pre-drawer. Both default to the ones that are shipped.
    """
    if named := _pre_drawer_named(chosen):
        return ModelChoice(model_folders(tasks, chosen=None, current=current), named)
    folders = model_folders(tasks, chosen, current)
    # Only the default pre-drawer is sure to draw with a lid model that the user has named.
    chose_lid_model = chosen is not None and read_info(chosen).task is Task.LIDS
    if usual is None or chose_lid_model:
        return ModelChoice(folders, _default_pre_drawer())
    return ModelChoice(folders, usual)


def _default_pre_drawer() -> PreDrawer:
    """Returns the built-in pre-drawer, which draws with the trained lid model."""
    return registry().find(PreDrawer, None)


def _pre_drawer_named(chosen: Path | None) -> PreDrawer | None:
    """Returns the pre-drawer of this name, or None if `chosen` is to be read as a model's folder."""
    offers = registry().offers(PreDrawer)
    if chosen is None or (chosen / INFO_FILE).exists():
        return None
    for offer in offers:
        if offer.name == str(chosen).casefold():
            return offer
    if not chosen.exists():
        names = ", ".join(offer.name for offer in offers)
        raise FileError(chosen, f"not a model folder, and not one of the pre-drawers: {names}")
    return None


@dataclass(frozen=True)
class _TrainedDrawer:
    """A trained lid model behind the `LidDrawer` interface, which is how pre-drawers get it."""

    model: LidModel

    @property
    def name(self) -> str:
        return self.model.info.name

    def draw(self, pixels: Array, eyelid: Outline | None) -> Proposal:
        return _as_proposal(self.model.draw(pixels, eyelid))


def _as_proposal(drawing: Drawing) -> Proposal:
    """Puts the trained model's drawing in the form that every pre-drawer returns."""
    annotation = drawing.annotation
    return Proposal(
        eyelid=annotation.eyelid,
        glands=[gland.outline for gland in annotation.glands],
        atrophy=annotation.outline(Layer.ATROPHY) if Layer.ATROPHY in annotation.layers else None,
        lid=drawing.lid,
        certainty=drawing.certainty,
        gland_certainties=[gland.certainty for gland in annotation.glands],
        evidence=drawing.evidence,
        doubts=drawing.doubts,
        quarter_turns=drawing.quarter_turns,
    )


class _LoadedPreDrawer(NamedTuple):
    """A pre-drawer that is ready to draw, and the origin that its outlines get."""

    drawer: LidDrawer
    origin: Origin


@dataclass(frozen=True)
class Drawer:
    """Draws whole lids. The pre-drawer proposes outlines, and then ghosts and any missing atrophy are added.

    The default pre-drawer draws with the model `lids`. Without a model for `ghosts`, a rule finds them.
    `grades` shapes no outline: it is for the results that are made from the drawings.
    """

    lids: LidModel
    ghosts: GhostModel | None = None
    pre_drawer: PreDrawer = field(default_factory=_default_pre_drawer)
    plate: Plate = Plate.ESTIMATED
    grades: GradeModel | None = None

    @classmethod
    def load(cls, device_name: str, chosen: Path | None) -> "Drawer":
        """Loads the shipped models, for work outside a study. `chosen` is a model's folder or a pre-drawer's name."""
        return cls.load_choice(device_name, choose_models(LID_TASKS, chosen))

    @classmethod
    def load_choice(cls, device_name: str, choice: ModelChoice, plate: Plate = Plate.ESTIMATED) -> "Drawer":
        """Loads the models and the pre-drawer that `choose_models` has picked."""
        device = choose_device(device_name)
        lid_folder = choice.folders[Task.LIDS]
        ghost_folder = choice.folders[Task.GHOSTS]
        assert lid_folder is not None
        lids = LidModel.load(lid_folder, device)
        ghosts = GhostModel.load(ghost_folder, device) if ghost_folder else None
        grade_folder = choice.folders[Task.GRADES]
        grades = read_grade_model(grade_folder) if grade_folder else None
        drawer = cls(lids, ghosts, choice.pre_drawer, plate, grades)
        _ = drawer.origin  # loads the pre-drawer, so that one that cannot load fails now, and not for each picture
        return drawer

    @cached_property
    def _loaded(self) -> _LoadedPreDrawer:
        with registry().calling(self.pre_drawer):
            drawer = self.pre_drawer.load(Equipment(str(self.lids.device), _TrainedDrawer(self.lids)))
            return _LoadedPreDrawer(drawer, Origin(Source.MODEL, str(drawer.name)))

    @property
    def origin(self) -> Origin:
        """The origin that the pre-drawer's outlines get."""
        return self._loaded.origin

    @property
    def uses_own_pre_drawer(self) -> bool:
        return self.pre_drawer is _default_pre_drawer()

    def draw(
        self, pixels: Array, lid: Lid | None = None, given: Annotation | None = None, hints: Hints = NO_HINTS
    ) -> Drawing:
        """Draws the layers that `given` lacks, to fit the ones that it has. A known `lid` is taken as true.

        A plugin's pre-drawer cannot take `hints`, so with any the model `lids` draws in its place.
        """
        finish = self.begin(pixels, lid, given, hints)
        return finish()

    def begin(
        self, pixels: Array, lid: Lid | None = None, given: Annotation | None = None, hints: Hints = NO_HINTS
    ) -> Callable[[], Drawing]:
        """Does the part of `draw` that may run on another thread, and returns a call that does the rest.

        Only MeiboDesk's own networks run here. A plugin runs in the returned call, and so on the caller's thread.
        """
        drawer, origin = self._loaded
        if hints != NO_HINTS:
            drawer = _TrainedDrawer(self.lids)
            origin = self.lids.origin
        known = given or Annotation()
        if known.quarter_turns and hints.quarter_turns is None:
            hints = replace(hints, quarter_turns=known.quarter_turns)
        shown_pixels = read_only(pixels)  # so that a plugin cannot change what is measured
        known_eyelid = None if known.eyelid.is_empty else known.eyelid
        finish_model = None
        if isinstance(drawer, _TrainedDrawer):
            finish_model = drawer.model.begin(shown_pixels, known_eyelid, hints)

        def finish() -> Drawing:
            # The proposal is checked inside the block, so that a faulty one is blamed on its plugin.
            with registry().calling(self.pre_drawer):
                proposal = _as_proposal(finish_model()) if finish_model else drawer.draw(shown_pixels, known_eyelid)
                annotation = annotation_of(proposal, origin, Size(*pixels.shape))
                proposed_lid = None if proposal.lid is None else Lid(proposal.lid)
                doubts = tuple(Doubt(doubt) for doubt in proposal.doubts)
                certainty = checked_certainty(proposal.certainty)
                drawing = Drawing(annotation, proposed_lid, certainty, proposal.evidence, doubts)
            return self._completed(drawing, pixels, lid or drawing.lid, known)

        return finish

    def _completed(self, drawing: Drawing, pixels: Array, lid: Lid | None, given: Annotation) -> Drawing:
        """Merges what the pre-drawer drew with the `given` layers, marks the ghosts, and derives missing atrophy."""
        annotation = given.filled_from(drawing.annotation)
        eyelid_given = Layer.EYELID in given.layers
        glands_given = Layer.GLANDS in given.layers
        if annotation.glands and not glands_given:
            annotation = self._with_ghosts(annotation, pixels)
        if lid and Layer.ATROPHY not in annotation.layers:
            # Given layers stay as they are, but the rule has to know which way up they lie.
            oriented = annotation.lying_at(annotation.quarter_turns or drawing.quarter_turns)
            annotation = annotation.filled_from(derive_atrophy(oriented, lid, self.plate))
        if annotation.glands and annotation.eyelid.is_empty and not eyelid_given:
            annotation = given  # a person's glands show that there is an eyelid, which the model missed
        doubts = () if eyelid_given and glands_given else drawing.doubts
        return replace(drawing, annotation=annotation, lid=lid, doubts=doubts)

    def _with_ghosts(self, annotation: Annotation, pixels: Array) -> Annotation:
        if self.ghosts:
            return with_ghosts(annotation, self.ghosts.probabilities(annotation, pixels), self.ghosts.origin)
        return with_ghosts(annotation, ghost_chances(annotation, pixels), GHOST_RULE)
