"""One person's work on one lid."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import Connection

from meibodesk.concerns import Concern
from meibodesk.differences import Choices, Difference
from meibodesk.errors import FileError
from meibodesk.formats.pictures.evidence_png import read_evidence
from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import ANATOMY, Annotation, Shape
from meibodesk.lids.atrophy.rule import derive_atrophy, follow_rule, follows_rule
from meibodesk.lids.checks import check_lid
from meibodesk.lids.comparing.agreement import count_changes
from meibodesk.lids.comparing.differences import combine, find_differences
from meibodesk.lids.edits.new_glands import usual_width
from meibodesk.lids.evidence import Evidence
from meibodesk.lids.framing import Framing
from meibodesk.lids.measuring.measurements import LidMeasures
from meibodesk.lids.terms import Lid
from meibodesk.study import cases, review, revisions
from meibodesk.study.assignments import BlindStart
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.lid_settings import grade_model_of, plate_of
from meibodesk.study.revisions import Revision
from meibodesk.study.terms import Person
from meibodesk.workflows.cases.editing import RESTORED, CaseEditor, Standing
from meibodesk.workflows.cases.outbox import Outbox
from meibodesk.workflows.lids.redrawing.merging import with_new_drawing, with_new_glands
from meibodesk.workflows.lids.results import LidResult
from meibodesk.workflows.lids.stored import case_pixels, evidence_path

# The summaries of the revisions that a person makes without drawing. They are stored, and so must not change.
REDRAWN = "Draw the lid again"
RESIZED = "Change the glands' size"
TURNED = "Set the way up"


class LidEditor(CaseEditor[Annotation]):
    """The editor of a lid's outlines. `pixels` is its grey picture, at full bit depth."""

    def __init__(self, study: Study, case_id: int, person: Person, outbox: Outbox) -> None:
        super().__init__(study, case_id, person, outbox)
        self.pixels = case_pixels(study, self.case)

    def _read(self, db: Connection, revision_id: str | None) -> Annotation:
        return revisions.annotation_at(db, revision_id)

    def _read_approved_or_newest(self, db: Connection) -> Annotation:
        return review.compose(db, review.result_revisions(self.case, self.approvals))

    def _load(self, case_id: int) -> None:
        super()._load(case_id)
        self.plate = plate_of(self.study)
        self._grade_model = grade_model_of(self.study)
        self.forget_evidence()

    def forget_evidence(self) -> None:
        """Has the evidence read again when it is next needed, as the lid may have been drawn again."""
        vars(self).pop("evidence", None)

    @property
    def may_ask_model(self) -> bool:
        """Whether this person may have the lid drawn again, which is not so in blind work from an empty start."""
        starts_empty = self.blind is not None and self.blind.blind_start is BlindStart.EMPTY
        return self.person.may_edit and not starts_empty

    def turn(self, quarter_turns: int) -> None:
        """Turns the picture on screen, anticlockwise, and remembers that for the case. No outline or figure changes."""
        self.set_details(quarter_turns=(self.case.quarter_turns + quarter_turns) % 4)

    @property
    def is_shown_turned(self) -> bool:
        """Whether the lid is shown another way up than its outlines are measured."""
        return _has_shapes(self.annotation) and self.annotation.quarter_turns != self.case.quarter_turns

    def take_as_upright(self) -> bool:
        """Has the lid measured the way up that it is shown, as an edit. Returns whether that changed anything."""
        turned = self._with_rules_atrophy(self.annotation.lying_at(self.case.quarter_turns))
        return self._save_revision(TURNED, turned, self.doubt)  # the outlines are still those that were doubted

    @cached_property
    def evidence(self) -> Evidence | None:
        """The model's probability maps, if they are cached and this person may see its drawing."""
        if self.predrawing is None:
            return None
        try:
            return read_evidence(evidence_path(self.study, self.case.id))
        except FileError:  # the study's folder has gone
            return None

    def result(self, measures: LidMeasures) -> LidResult:
        """Returns the lid as it stands, with these measurements, in the form that tables and panels read."""
        case = self.case
        return LidResult(
            image=case.image,
            stem=case.stem,
            details=case.details,
            annotation=self.annotation,
            measures=measures,
            status=case.status,
            approved=self.approved,
            certainty=case.certainty,
            doubt=self.doubt,
            page_box=case.page_box,
            grade_model=self._grade_model,
        )

    @property
    def standing(self) -> Standing:
        result = self.result(LidMeasures())  # the standing depends on no measurement
        return Standing(result.approval_sentence, result.fully_approved)

    def changes_since(self, other: Annotation) -> str:
        counts = count_changes(other, self.annotation)
        return f"{counts.added} added, {counts.removed} removed, {counts.changed} changed"

    def differences_between(self, versions: tuple[Annotation, Annotation]) -> list[Difference]:
        return find_differences(*versions)

    def combine(
        self, versions: tuple[Annotation, Annotation], differences: Sequence[Difference], choices: Choices
    ) -> Annotation:
        return combine(versions, differences, choices, self.case.details.lid, self.plate)

    @property
    def gland_width(self) -> float:
        return gland_width_of(self.annotation, self.case)

    def _check_drawing(self) -> list[Concern]:
        return check_lid(self.annotation, self.case.details.lid, self.gland_width)

    def apply(self, summary: str, edited: Annotation) -> bool:
        """Saves an edit, and returns whether it changed anything. Atrophy that the rule derived follows the edit."""
        if edited != self.annotation and not _has_shapes(self.annotation):
            edited = edited.lying_at(self.case.quarter_turns)  # the first outline is drawn on the lid as it is shown
        return super().apply(summary, self._with_rules_atrophy(edited))

    def _with_rules_atrophy(self, edited: Annotation) -> Annotation:
        return follow_rule(self.annotation, edited, self.case.details.lid, self.plate)

    @property
    def has_corrections(self) -> bool:
        """Whether anyone has changed, imported or approved outlines since a model last drew the whole lid."""
        return bool(self.approved) or any(True for _ in self._corrections())

    def _corrections(self) -> Iterator[Revision]:
        """Yields the revisions by which people have changed outlines since a model last drew all, newest first."""
        for revision in revisions.ancestry(self.history, self.head.revision_id):
            if revision.summary == REDRAWN or revision.id == self.case.predrawn_id:
                return
            if revision.source in (Source.MODEL, Source.RULE) or revision.summary in (RESIZED, TURNED):
                continue
            if _shapes_of(self.at(revision.id)) != _shapes_of(self.at(revision.parent_id)):
                yield revision

    def _deleted_glands(self) -> list[Shape]:
        """Returns the glands that people have taken away since a model last drew the whole lid."""
        deleted = []
        for revision in self._corrections():
            if revision.source is Source.PERSON and revision.summary != RESTORED:
                remaining_ids = {gland.id for gland in self.at(revision.id).glands}
                deleted += [gland for gland in self.at(revision.parent_id).glands if gland.id not in remaining_ids]
        return deleted

    def apply_glands(self, drawn: Annotation, doubt: str) -> bool:
        """Saves a model's new glands as this person's edit. What people have drawn stays, and what they deleted too.

        A doubt that nobody has settled stays as well, as the eyelid and the way up are still the doubted ones.
        """
        merged = with_new_glands(self.annotation, drawn, self._deleted_glands())
        with_atrophy = self._with_rules_atrophy(merged)
        return self._save_revision(RESIZED, with_atrophy, self.doubt or doubt)

    def apply_drawing(self, drawn: Annotation, lid: Lid | None, doubt: str) -> bool:
        """Saves a model's whole drawing as this person's edit, with the atrophy that it came with.

        The case takes the model's word for which `lid` it is and which way up, where nobody else has given theirs.
        """
        recognised: dict[str, object] = {}
        if lid and self.case.lid_source in (None, Source.MODEL):
            recognised["lid"] = lid
        if self.case.turned_by is not Source.PERSON:
            recognised["quarter_turns"] = drawn.quarter_turns
        with self.study.writing() as db:
            cases.update_case(db, self.case.id, Source.MODEL, **recognised)
            self._reread_details(db)
        return self._save_revision(REDRAWN, with_new_drawing(self.annotation, drawn), doubt)

    def set_details(self, **changes: Any) -> None:
        """Sets details of the case, and derives the rule's atrophy again if it becomes the other lid.

        Upper and lower lids have their margin on opposite edges, and the rule depends on where the margin is.
        """
        old_lid = self.case.details.lid
        super().set_details(**changes)
        new_lid = self.case.details.lid
        if new_lid is None or new_lid is old_lid or not self.person.may_edit:
            return
        if Layer.ATROPHY in self.annotation.layers and follows_rule(self.annotation):
            derived = derive_atrophy(self.annotation, new_lid, self.plate)
            self._save_revision("Derive atrophy", derived, self.doubt)  # which lid it is says nothing of the outlines

    def set_scale(self, mm_per_pixel: float) -> None:
        """Sets the scale of the case's device, or of this picture alone if it names no device."""
        device = self.case.details.device
        if not device:
            self.set_details(mm_per_pixel=mm_per_pixel)
            return
        with self.study.writing() as db:
            cases.set_device_scale(db, device, mm_per_pixel)
            self._reread_details(db)
        self.set_details(mm_per_pixel=None)  # a picture's own scale would overrule its device's


def gland_width_of(annotation: Annotation, case: Case) -> float:
    """Returns how wide a lid's glands usually are, in pixels. With few glands, it is estimated from the lid's size."""
    box = case.framing.box
    in_box = Framing(box).annotation_in_view(annotation) if case.is_on_page else annotation
    return usual_width(in_box, box.size)


def _shapes_of(annotation: Annotation) -> list[Shape]:
    """Returns the shapes that drawing the lid again would replace, less those that a rule would derive again."""
    shapes = [shape for layer in ANATOMY for shape in annotation.shapes(layer)]
    return [shape for shape in shapes if shape.origin.source is not Source.RULE]


def _has_shapes(annotation: Annotation) -> bool:
    return bool(annotation.eyelid or annotation.glands)
