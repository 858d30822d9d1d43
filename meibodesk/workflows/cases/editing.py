"""One person's work on one case. Each edit is stored as a revision, which gives saving, undo and history at once."""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeVar

from sqlalchemy import Connection

from meibodesk.concerns import Concern
from meibodesk.differences import Choices, Difference
from meibodesk.errors import MeiboDeskError
from meibodesk.jaws.labelling import Labelling
from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import ANATOMY, Annotation
from meibodesk.study import cases, review, revisions
from meibodesk.study.assignments import Assignment
from meibodesk.study.case_view import CaseView, OutdatedViewError, read_view
from meibodesk.study.comments import Comment, add_comment, add_reply, resolve_comment
from meibodesk.study.database import StorageError
from meibodesk.study.doubts import clear_doubt
from meibodesk.study.folder import Study
from meibodesk.study.heads import Head
from meibodesk.study.revisions import Revision
from meibodesk.study.terms import Approvals, Person, Status
from meibodesk.wording import some_of
from meibodesk.workflows.cases.details import change_details, require_same_case
from meibodesk.workflows.cases.outbox import Outbox
from meibodesk.workflows.cases.queue import is_anothers
from meibodesk.workflows.cases.saving.saves import Save, SavedCase

# A longer pause between two actions is a break, and does not count as active time.
MAX_ACTIVE_PAUSE_SECONDS = 30
RESTORED = "Restore an earlier version"  # a revision's summary

# What is drawn on a case: a lid's outlines, or a scan's labels.
Drawn = TypeVar("Drawn", Annotation, Labelling)


@dataclass(frozen=True)
class Edit(Generic[Drawn]):
    """One undoable change that a tool or a command proposes.

    `summary` names it in the history, and `result` is the whole drawing after it. The user is told `if_unchanged`
    when the result is no different from before.
    """

    summary: str
    result: Drawn
    if_unchanged: str = ""


class Standing(NamedTuple):
    """Who is responsible for a case's drawing, as a sentence for the user, and whether all of it is approved."""

    text: str
    fully_approved: bool


class CaseEditor(ABC, Generic[Drawn]):
    """A case as one person sees and changes it.

    `annotation` is the drawing as it stands, and `head` is this person's place in the tree of revisions. `rivals` are
    the heads of other people whose versions have diverged from it. `blind` is the person's blind assignment, if they
    have one: other people's work is then hidden from them. `view` is what was last read from the study, with this
    person's own moves since. A decision is refused unless the study still agrees with it.
    """

    def __init__(self, study: Study, case_id: int, person: Person, outbox: Outbox) -> None:
        self.study = study
        self.person = person
        self._outbox = outbox
        self._drawings_by_revision: dict[str | None, Drawn] = {}
        self._unsaved_active_seconds = 0.0
        self._last_active_at = time.monotonic()
        with study.reading() as db:
            self.case = cases.get_case(db, case_id)
        self._load(case_id)

    @abstractmethod
    def _read(self, db: Connection, revision_id: str | None) -> Drawn:
        """Reads the drawing at a revision. With no revision, the drawing is empty."""

    @abstractmethod
    def _read_approved_or_newest(self, db: Connection) -> Drawn:
        """Reads the drawing that is shown to someone who may not edit."""

    @property
    @abstractmethod
    def standing(self) -> Standing:
        """Who is responsible for the drawing as it stands."""

    @abstractmethod
    def changes_since(self, other: Drawn) -> str:
        """Says in a few words how the drawing differs from another version."""

    @abstractmethod
    def differences_between(self, versions: tuple[Drawn, Drawn]) -> list[Difference]:
        """Returns where two versions differ, in the order in which to go through that."""

    @abstractmethod
    def combine(self, versions: tuple[Drawn, Drawn], differences: Sequence[Difference], choices: Choices) -> Drawn:
        """Returns the drawing that has each of two versions' differences from the side that is chosen."""

    @abstractmethod
    def _check_drawing(self) -> list[Concern]:
        """Returns what looks wrong with the drawing as it stands."""

    def concerns(self) -> list[Concern]:
        """Returns what a person should see before they submit or approve: likely faults, and the open comments."""
        open_comments = [comment for comment in self.comments if not comment.resolved]
        remarks = [Concern(f"Open comment by {each.author}: {each.text}", each.spot) for each in open_comments]
        if is_anothers(self.case, self.person):
            remarks.append(Concern(f"This case is assigned to {some_of(self.case.assignees)}."))
        return self._check_drawing() + remarks

    def _load(self, case_id: int) -> None:
        """Reads from the study everything about the case that this person may see."""
        with self.study.reading() as db:
            require_same_case(db, self.case)
            view = read_view(db, case_id, self.person)
            self.view: CaseView = view
            self.case = view.case
            self.history = dict(view.history)
            self._doubts_by_revision = dict(view.doubts)
            if self.person.may_edit:
                self.annotation: Drawn = self._read(db, self.head.revision_id)
                self._drawings_by_revision[self.head.revision_id] = self.annotation
            else:
                self.annotation = self._read_approved_or_newest(db)

    @property
    def head(self) -> Head:
        return self.view.head

    @property
    def rivals(self) -> list[Head]:
        return self.view.rivals

    @property
    def blind(self) -> Assignment | None:
        return self.view.blind

    @property
    def approvals(self) -> Approvals:
        return self.view.approvals

    @property
    def comments(self) -> list[Comment]:
        return self.view.comments

    def reload(self) -> None:
        """Reads what other people have done, unless this person's edits are still waiting to be saved."""
        if not self._outbox.waiting:
            self._load(self.case.id)

    def at(self, revision_id: str | None) -> Drawn:
        """Returns the drawing at a revision, which is read from the study only once."""
        if revision_id not in self._drawings_by_revision:
            with self.study.reading() as db:
                self._drawings_by_revision[revision_id] = self._read(db, revision_id)
        return self._drawings_by_revision[revision_id]

    def changes_since_revision(self, revision_id: str) -> str:
        return self.changes_since(self.at(revision_id))

    @property
    def predrawing_id(self) -> str | None:
        """The revision that the model drew. None if there is none, or if this person works blind from empty."""
        if self.blind:
            return self.blind.start_of(self.case)
        return self.case.predrawn_id

    @property
    def predrawing(self) -> Drawn | None:
        """The model's drawing, if this person may see one."""
        revision_id = self.predrawing_id
        return self.at(revision_id) if revision_id else None

    @property
    def visible_history(self) -> list[Revision]:
        """The revisions that this person may see, newest first."""
        return list(reversed(self.history.values()))

    @property
    def versions(self) -> list[Head]:
        return self.view.versions

    @property
    def doubt(self) -> str:
        """Why the drawing as it stands is not to be trusted, or empty."""
        if not self.person.may_edit:  # they are shown the approved outlines
            return review.result_doubt(self.case, self.approvals)
        return self._doubts_by_revision.get(self.head.revision_id or "", "")

    def confirm_drawing(self) -> None:
        """Records that this person has looked at a doubted drawing and found it right. A clinician may do so too."""
        with self.study.writing() as db:
            clear_doubt(db, self.head.revision_id, self.person.name)
        self.reload()

    @property
    def approved(self) -> Approvals:
        """The approvals of the layers that have not changed since they were approved."""
        return {
            layer: approval
            for layer, approval in self.approvals.items()
            if self.at(approval.revision_id).layers.get(layer) == self.annotation.layers.get(layer)
        }

    def touch(self) -> None:
        """Notes that the person has just done something, which adds to their active time on the case."""
        now = time.monotonic()
        pause = now - self._last_active_at
        if pause <= MAX_ACTIVE_PAUSE_SECONDS:
            self._unsaved_active_seconds += pause
        self._last_active_at = now

    def _pop_active_seconds(self) -> float:
        """Returns the active time since the last edit or verdict, and starts counting again."""
        self.touch()
        seconds = self._unsaved_active_seconds
        self._unsaved_active_seconds = 0.0
        return seconds

    def apply(self, summary: str, edited: Drawn) -> bool:
        """Saves an edited drawing, and returns whether it changed anything. Subclasses add what follows from it."""
        return self._save_revision(summary, edited)

    def restore(self, revision_id: str | None) -> bool:
        """Saves an earlier drawing, exactly as it was, as a new revision. Returns whether that changed anything."""
        doubt = self._doubts_by_revision.get(revision_id or "", "")
        return self._save_revision(RESTORED, self.at(revision_id), doubt)

    def _save_revision(self, summary: str, drawing: Drawn, doubt: str = "") -> bool:
        """Appends a revision to this person's branch, and returns True, unless the drawing is unchanged.

        `doubt` is for a drawing that is still a model's, though a person asked for it.
        """
        self._require_edit_rights()
        if drawing == self.annotation:
            return False
        revision = Revision(
            case_id=self.case.id,
            parent_id=self.head.revision_id,
            author=self.person.name,
            source=Source.PERSON,
            summary=summary,
            active_seconds=self._pop_active_seconds(),
        )
        self.history[revision.id] = revision
        self._drawings_by_revision[revision.id] = drawing
        self._doubts_by_revision[revision.id] = doubt
        self._move_head(replace(self.head, revision_id=revision.id, tip_id=revision.id), new_revision=revision)
        return True

    @property
    def to_undo(self) -> Revision | None:
        """The revision that undo would take back. People can undo only their own edits."""
        revision = self.history.get(self.head.revision_id or "")
        if revision is None or not self.person.may_edit:
            return None
        is_own_edit = revision.author == self.person.name and revision.source == Source.PERSON
        return revision if is_own_edit else None

    @property
    def to_redo(self) -> Revision | None:
        """The revision that redo would bring back: the next one from the head toward the tip of its branch."""
        for revision in revisions.ancestry(self.history, self.head.tip_id):
            if revision.parent_id == self.head.revision_id:
                return revision
        return None

    def undo(self) -> None:
        if revision := self.to_undo:
            self._move_head(replace(self.head, revision_id=revision.parent_id))

    def redo(self) -> None:
        if revision := self.to_redo:
            self._move_head(replace(self.head, revision_id=revision.id))

    def _move_head(self, head: Head, new_revision: Revision | None = None) -> None:
        """Makes `head` this person's head, here at once and in the study by way of the outbox."""
        drawing = self.at(head.revision_id)
        save = Save(
            case_id=self.case.id,
            head=head,
            previous_id=self.head.revision_id,
            undrawn=bool(drawing.undrawn),
            revision=new_revision,
            packed=revisions.pack(drawing),
            doubt=self._doubts_by_revision.get(head.revision_id or "", ""),
            blind_start=self.blind.blind_start if self.blind else None,
            case=SavedCase.of(self.case),
            ancestor_ids=tuple(revision.id for revision in revisions.ancestry(self.history, head.revision_id))[1:],
        )
        self.view = replace(self.view, head=head, history=dict(self.history))
        self.annotation = drawing
        rivals = self._outbox.send(save)
        if rivals is None:
            return
        if all(rival in self.rivals for rival in rivals):
            self.view = replace(self.view, rivals=rivals)
        else:
            with suppress(StorageError):  # the edit is saved, and the next look at the study finds them again
                self.reload()

    def set_details(self, **changes: Any) -> None:
        """Sets details of the case, such as `subject` or `lid`. None clears one."""
        with self._reloading_if_outdated(), self.study.writing() as db:
            change_details(db, self.case, self.person, **changes)
            self._reread_details(db)

    def _reread_details(self, db: Connection) -> None:
        """Takes in the case's details and grades. The work stays as this person last saw it."""
        now = read_view(db, self.case.id, self.person)
        self.case = replace(now.case, removed_by=self.case.removed_by, dropped=self.case.dropped)
        self.view = replace(self.view, case=self.case, grades=now.grades)

    def submit(self) -> None:
        with self._deciding() as db:
            review.submit(db, self._verdict())

    def approve(self, layers: Collection[Layer] = (*ANATOMY, Layer.TEETH)) -> None:
        self._require_sight_of_all("approve a case")
        with self._deciding() as db:
            review.approve(db, self._verdict(), layers)

    def send_back(self, reason: str) -> None:
        """Returns the case to its annotator. A reason that is not empty becomes a comment."""
        self._require_sight_of_all("return a case")
        with self._deciding() as db:
            review.send_back(db, self._verdict(), reason)

    def choose(self, revision_id: str | None) -> None:
        """Makes one person's revision the case's current one, where several people have worked side by side."""
        self._require_sight_of_all("choose between versions")
        undrawn = bool(self.at(revision_id).undrawn)
        with self._deciding() as db:
            review.settle(db, self.case.id, revision_id, undrawn)

    def settle(self, drawing: Drawn, made_from: Sequence[Head], grade: int | None = None) -> None:
        """Ends the choice between versions with a drawing that is made from some of them, and any grade by eye."""
        self._require_sight_of_all("settle a case")
        same = next((head for head in made_from if self.at(head.revision_id) == drawing), None)
        with self._deciding() as db:
            revision_id = same.revision_id if same else self._store_settled(db, drawing, made_from)
            review.settle(db, self.case.id, revision_id, bool(drawing.undrawn))
            if grade is not None:
                cases.update_case(db, self.case.id, Source.PERSON, clinician_grade=grade)

    def _store_settled(self, db: Connection, drawing: Drawn, made_from: Sequence[Head]) -> str:
        """Stores a mixture of versions as this person's revision, and returns its id."""
        revision = Revision(
            case_id=self.case.id,
            parent_id=made_from[0].revision_id,
            author=self.person.name,
            source=Source.PERSON,
            summary=f"Settle between {some_of([head.author for head in made_from])}",
            active_seconds=self._pop_active_seconds(),
        )
        revisions.append(db, revision, drawing)
        cases.update_progress(db, self.case.id, status=Status.SUBMITTED)
        return revision.id

    def comment(self, text: str, spot: tuple[float, ...] | None) -> None:
        """Adds a comment. `spot` pins it to a picture's x, y or to a scan's x, y, z."""
        with self.study.writing() as db:
            require_same_case(db, self.case)
            add_comment(db, self.case.id, self.person.name, text, spot)
        self.reload()

    def reply(self, comment_id: int, text: str) -> None:
        with self.study.writing() as db:
            require_same_case(db, self.case)
            add_reply(db, self.case.id, comment_id, self.person.name, text)
        self.reload()

    def resolve(self, comment_id: int, resolved: bool) -> None:
        """Marks a comment as dealt with, or as open again."""
        with self.study.writing() as db:
            resolve_comment(db, comment_id, resolved)
        self.reload()

    @contextmanager
    def _deciding(self) -> Iterator[Connection]:
        """Gives the transaction of a decision, if the work is as this person saw it. Then reads the case again."""
        self._require_edit_rights()
        if self._outbox.waiting or any(held.save.case_id == self.case.id for held in self._outbox.stuck):
            raise MeiboDeskError("Some edits are not in the study yet. Try again once they are saved.")
        with self._reloading_if_outdated(), self.study.writing() as db:
            now = read_view(db, self.case.id, self.person)
            if not now.has_same_work(self.view):
                raise OutdatedViewError(f"Nothing was decided. {now.news_since(self.view)}")
            yield db
        self.reload()

    @contextmanager
    def _reloading_if_outdated(self) -> Iterator[None]:
        try:
            yield
        except OutdatedViewError:
            self.reload()
            raise

    def _verdict(self) -> review.ReviewAction:
        seconds = self._pop_active_seconds()
        return review.ReviewAction(self.case.id, self.head.revision_id, self.person, seconds, saw_all_versions=True)

    def _require_sight_of_all(self, action: str) -> None:
        self.person.must_lead(action)
        if self.blind:
            raise MeiboDeskError(
                "You annotate this case blind, so you cannot decide on other people's work. "
                "Once all have submitted it, free it under Case › Assign."
            )

    def _require_edit_rights(self) -> None:
        if not self.person.may_edit:
            raise MeiboDeskError("Clinicians can look at outlines but not change them.")
