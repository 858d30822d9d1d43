"""One person's work on one scan."""

from collections.abc import Sequence

from sqlalchemy import Connection

from meibodesk.concerns import Concern
from meibodesk.differences import Choices, Difference
from meibodesk.jaws.checks import check_jaw
from meibodesk.jaws.comparing.differences import combine, find_differences
from meibodesk.jaws.labelling import REMOVED, Labelling
from meibodesk.layers import Layer, Source
from meibodesk.study import revisions
from meibodesk.study.cast_pictures import pictures_of
from meibodesk.workflows.cases.editing import CaseEditor, Standing
from meibodesk.workflows.scans.stored import result_labelling

_LABELS_BY_SOURCE = {Source.PERSON: "Corrected labels", Source.IMPORT: "Imported labels"}


class ScanEditor(CaseEditor[Labelling]):
    """The editor of a scan's labels. It does not read the mesh, which is slow: the view does that in the background.

    `pictures` are the photos and sketches that are kept with the scan. If the scan is a reconstruction, `source` is
    the picture that it was made from, and otherwise None.
    """

    def _load(self, case_id: int) -> None:
        super()._load(case_id)
        with self.study.reading() as db:
            self.pictures = pictures_of(db, case_id)
        self.source = next((picture for picture in self.pictures if picture.making), None)

    def _read(self, db: Connection, revision_id: str | None) -> Labelling:
        return revisions.labelling_at(db, revision_id)

    def _read_approved_or_newest(self, db: Connection) -> Labelling:
        return result_labelling(db, self.case, self.approvals)

    @property
    def standing(self) -> Standing:
        if approval := self.approved.get(Layer.TEETH):
            return Standing(f"Approved by {approval.author}.", fully_approved=True)
        origin = self.annotation.origin
        if origin is None:
            return Standing("Not labelled yet.", fully_approved=False)
        labels = _LABELS_BY_SOURCE.get(origin.source, "The model's labels")
        return Standing(f"{labels}, not approved.", fully_approved=False)

    def apply(self, summary: str, edited: Labelling) -> bool:
        """Saves an edit. One that relabels no vertex, such as a landmark or a crop, leaves any doubt."""
        assert self.case.scan is not None
        before, after = (each.labels(self.case.scan.vertices) for each in (self.annotation, edited))
        is_relabelled = ((before != after) & (before != REMOVED) & (after != REMOVED)).any()
        return self._save_revision(summary, edited, "" if is_relabelled else self.doubt)

    def _check_drawing(self) -> list[Concern]:
        return check_jaw(self.annotation)

    def differences_between(self, versions: tuple[Labelling, Labelling]) -> list[Difference]:
        return find_differences(*versions)

    def combine(
        self, versions: tuple[Labelling, Labelling], differences: Sequence[Difference], choices: Choices
    ) -> Labelling:
        return combine(versions, differences, choices)

    def changes_since(self, other: Labelling) -> str:
        """Names the teeth and whatever else differs from another version."""
        current = self.annotation
        numbers = sorted(current.parts.keys() | other.parts.keys())
        changed_numbers = [number for number in numbers if not current.has_same(number, other)]
        changed_teeth = [str(number) for number in changed_numbers if number != REMOVED]

        changes = []
        if len(changed_teeth) == 1:
            changes.append(f"tooth {changed_teeth[0]}")
        elif changed_teeth:
            changes.append(f"teeth {', '.join(changed_teeth)}")
        if REMOVED in changed_numbers:
            changes.append("the cropping")
        if current.sculpting != other.sculpting:
            changes.append("the shape")
        if current.pose != other.pose:
            changes.append("the pose")
        if current.landmarks != other.landmarks:
            changes.append("the landmarks")
        shared = current.parts.keys() & other.parts.keys()
        if any(current.parts[number].contacts != other.parts[number].contacts for number in shared):
            changes.append("contact points")
        return f"changes to {' and '.join(changes)}" if changes else "no change"
