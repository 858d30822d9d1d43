"""Several people work on one study at random, from stale views, and no finished edit may vanish from view.

An edit is *in view* if it leads to one of the versions that a lead is shown on opening its case. It may leave the view
only if it is *dismissed*: undone by its author, or set aside by a lead who had it on their screen.
"""

import math
import shutil
from collections import Counter
from contextlib import suppress
from unittest.mock import patch

import numpy as np
import shapely

from meibodesk.errors import MeiboDeskError
from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import Tracing
from meibodesk.lids.geometry.raster import rasterise
from meibodesk.study import cases, removal, revisions, runs
from meibodesk.study.assignments import BlindStart
from meibodesk.study.case_view import OutdatedViewError, read_view
from meibodesk.study.database import StorageError
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person, Role
from meibodesk.workflows.cases.model_revisions import is_unchanged, save_model_revision
from meibodesk.workflows.cases.outbox import Outbox
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.requests import BackUp, Check, Move, Restore
from meibodesk.workflows.lids.editing import LidEditor
from meibodesk.workflows.selection import outcome
from meibodesk.workflows.selection.dealing import Deal, assign_cases
from meibodesk.workflows.selection.deciding import approve_cases, inspect_cases
from tests.support.lab import FIRST, LEAD, MODEL, SECOND, SIZE, add_case, finish, lid_of, save

DEPUTY = Person("deputy", Role.LEAD)
ONLOOKER = Person("onlooker", Role.LEAD)
# Two of them have the study open on two computers.
PEOPLE_AT_WINDOWS = (LEAD, LEAD, DEPUTY, FIRST, FIRST, SECOND)
CASES_IN_PLAY = 2  # the newest; so few that people are always in each other's way

# How often each step is taken, against the others.
WEIGHTS = {
    "edit": 30,
    "open_case": 10,
    "reload": 6,
    "undo": 8,
    "redo": 4,
    "submit": 6,
    "approve": 6,
    "send_back": 5,
    "choose": 5,
    "assign": 3,
    "settle": 3,
    "approve_selection": 3,
    "undo_on_selection": 3,
    "import_mask": 4,
    "begin_predrawing": 3,
    "end_predrawing": 3,
    "lose_connection": 2,
    "regain_connection": 5,
    "restart": 3,
    "remove_or_restore": 3,
    "add_case": 1.5,
    "back_up": 1.5,
    "restore_backup": 1.5,
}
LEADS_STEPS = {
    "approve",
    "send_back",
    "choose",
    "assign",
    "settle",
    "approve_selection",
    "undo_on_selection",
    "remove_or_restore",
}


class Window:
    """One person at one computer, who sees other people's work only on opening or reloading a case."""

    def __init__(self, person, study_folder, home):
        self.person = person
        self._study_folder = study_folder
        self._home = home
        self.start()

    def start(self):
        self.study = Study.open(self._study_folder)
        with patch("platformdirs.user_data_path", return_value=self._home):
            self.outbox = Outbox(self.study)
        self.outbox.retry()
        self.editor = None
        self.last_outcome = None

    def held_ids(self):
        return {held.save.revision.id for held in self.outbox.held if held.save.revision}


class Simulation:
    """`new_database` returns the address of an empty database, or is None for a study on SQLite."""

    def __init__(self, folder, seed, new_database=None):
        self.rng = np.random.default_rng(seed)
        self.folder = folder
        self.new_database = new_database
        self.counts = Counter()
        self.edits = {}  # the name of each finished edit's case, by its revision's id
        self.dismissed = set()
        self.backup = None  # the file, and `edits` and `dismissed` as they were
        self.being_drawn = None
        self.study = Study.open_or_create(folder / "study")
        self._move_to_server()
        self.add_case(None)
        self.windows = [
            Window(person, self.study.folder, folder / f"home{number}")
            for number, person in enumerate(PEOPLE_AT_WINDOWS)
        ]

    def run(self, steps):
        """Takes this many steps, and checks the study after each."""
        # Steps are dealt from a shuffled deck, so that even a short run has every kind.
        copies = {name: math.ceil(steps * weight / sum(WEIGHTS.values())) for name, weight in WEIGHTS.items()}
        deck = [name for name, count in copies.items() for _ in range(count)]
        for name in self.rng.permutation(deck)[:steps].tolist():
            window = self._any([each for each in self.windows if each.person.leads or name not in LEADS_STEPS])
            try:
                if window.editor is None:
                    self.open_case(window)
                getattr(self, name)(window)
                self.counts[name] += 1
            except OutdatedViewError:
                self.counts["refused as outdated"] += 1
            except MeiboDeskError:
                self.counts["refused otherwise"] += 1
            self.verify(self._cases_in_play(), after=name)
        for window in self.windows:
            self.restart(window)
            assert not window.outbox.waiting
        with self.study.reading() as db:
            every_case = removal.every_case(db)
        self.verify(every_case, after="the last step")
        finish(self.study, Check())
        for study in (self.study, *(window.study for window in self.windows)):
            study.close()

    def verify(self, checked_cases, after):
        held_ids = set().union(*(window.held_ids() for window in self.windows))
        held_names = {held.save.case_name for window in self.windows for held in window.outbox.held}
        for case in checked_cases:
            edits = {edit for edit, name in self.edits.items() if name == case.name}
            for person in (ONLOOKER, LEAD):
                with self.study.reading() as db:
                    in_view = _in_view(read_view(db, case.id, person))
                missing = edits - in_view - held_ids - self.dismissed
                assert not missing, f"after {after}, {person.name} is not shown {len(missing)} edits of {case.name}"
            if case.name not in held_names:  # an undo may be on its way
                self.dismissed -= in_view

    def _any(self, options):
        return options[self.rng.integers(len(options))]

    def _cases_in_play(self):
        with self.study.reading() as db:
            return removal.every_case(db)[-CASES_IN_PLAY:]

    def _new_outline(self):
        left, top = self.rng.integers(30, 170, 2)
        return shapely.box(left, top, left + self.rng.integers(5, 200), top + self.rng.integers(5, 50))

    def open_case(self, window):
        if not (window.outbox.waiting and window.editor):  # as the desk refuses
            window.editor = LidEditor(window.study, self._any(self._cases_in_play()).id, window.person, window.outbox)
            _check_blindness(window.editor)

    def reload(self, window):
        window.editor.reload()

    def edit(self, window):
        editor = window.editor
        if editor.apply("Edit", editor.annotation.with_layer(Layer.ATROPHY, Tracing.of(self._new_outline(), MODEL))):
            own_revisions = [revision for revision in editor.history.values() if revision.summary == "Edit"]
            newest = max(own_revisions, key=lambda revision: revision.made_at)
            self.edits[newest.id] = editor.case.name

    def undo(self, window):
        if revision := window.editor.to_undo:
            window.editor.undo()
            self.dismissed.add(revision.id)

    def redo(self, window):
        window.editor.redo()

    def submit(self, window):
        window.editor.submit()

    def send_back(self, window):
        window.editor.send_back("Again, please.")

    def approve(self, window):
        self._decide(window.editor, window.editor.head.revision_id, window.editor.approve)

    def choose(self, window):
        editor = window.editor
        chosen_id = self._any([editor.head, *editor.versions]).revision_id
        self._decide(editor, chosen_id, lambda: editor.choose(chosen_id))

    def _decide(self, editor, chosen_id, decide):
        passed_over = _in_view(editor) - _leading_to(editor, chosen_id)
        decide()
        self.dismissed |= passed_over

    def assign(self, window):
        names = self._any([[], [FIRST.name], [FIRST.name, SECOND.name], [SECOND.name, DEPUTY.name]])
        start = self._any([None, *BlindStart]) if len(names) > 1 else None
        deal = Deal(names, all_read_all=True, blind_start=start) if start else Deal(names[:1])
        window.last_outcome = assign_cases(window.study, window.person, [window.editor.case], deal)

    def settle(self, window):
        """Mixes two versions. All their edits are passed over, as the mixture follows on from the first alone."""
        editor = window.editor
        if len(editor.versions) > 1:
            first, second = editor.versions[:2]
            mixed = editor.at(second.revision_id).with_layer(Layer.ATROPHY, Tracing.of(self._new_outline(), MODEL))
            self._decide(editor, first.revision_id, lambda: editor.settle(mixed, [first, second]))

    def approve_selection(self, window):
        """Approves from a list that is as stale as the open case. That may pass over nobody's edit."""
        inspections = list(inspect_cases(window.study, [window.editor.case]))
        window.last_outcome = approve_cases(window.study, window.person, inspections, overrule=True)

    def undo_on_selection(self, window):
        if window.last_outcome:
            outcome.undo(window.study, window.last_outcome)

    def import_mask(self, window):
        case = self._any(self._cases_in_play())
        layer = self._any([Layer.EYELID, Layer.GLANDS])
        mask = save(self.folder / layer / case.name, 255 * rasterise([self._new_outline()], SIZE).astype(np.uint8))
        approve = window.person.leads and bool(self.rng.integers(2))
        request = Import([self.folder / "pictures" / case.name], window.person, {layer: mask.parent}, approve=approve)
        before = self._imported_ids(case)
        list(run_job(self.study.folder, request, window.person))
        self.edits.update(dict.fromkeys(self._imported_ids(case) - before, case.name))

    def _imported_ids(self, case):
        with self.study.reading() as db:
            return {revision.id for revision in revisions.history(db, case.id) if revision.source is Source.IMPORT}

    def begin_predrawing(self, window):
        """Reads a case as the job does: to add a layer to what it has or, if it is untouched, to draw it again."""
        with self.study.reading() as db:
            case = cases.get_case(db, self._any(self._cases_in_play()).id)
            redraw = case.id in runs.untouched_cases(db)
            given = lid_of() if redraw else revisions.annotation_at(db, case.current_id)
        self.being_drawn = (case, given.with_layer(Layer.UNREADABLE, Tracing.of(self._new_outline(), MODEL)), redraw)

    def end_predrawing(self, window):
        if self.being_drawn is None:
            return
        case, drawing, redraw = self.being_drawn
        self.being_drawn = None
        with self.study.writing() as db:
            if is_unchanged(db, case, redraw=redraw):
                revision = revisions.Revision(case.id, case.current_id, MODEL.name, Source.MODEL, "Pre-draw")
                save_model_revision(db, cases.get_case(db, case.id), revision, drawing, status=None)
                if redraw:
                    cases.update_progress(db, case.id, predrawn_id=revision.id)

    def lose_connection(self, window):
        def refuse(*_):
            raise StorageError("the server is gone")

        window.study.writing = refuse

    def regain_connection(self, _):
        for window in self.windows:
            with suppress(AttributeError):
                del window.study.writing
            window.outbox.retry()

    def restart(self, window):
        window.study.close()
        window.start()

    def remove_or_restore(self, window):
        case = self._any(self._cases_in_play())
        change = removal.restore_cases if case.removed_by else removal.remove_cases
        change(window.study, window.person, [case.id])

    def add_case(self, _):
        """Adds a picture that no other case has had. After a restore, it may take the id of a case that is gone."""
        pixels = self.rng.integers(90, 110, SIZE, np.uint8)
        add_case(self.study, pixels=pixels, name=f"lid{self.rng.integers(10**9)}.png")

    def back_up(self, _):
        archive = self.folder / "backup.zip"
        archive.unlink(missing_ok=True)
        finish(self.study, BackUp(archive))
        held_ids = set().union(*(window.held_ids() for window in self.windows))
        stored = {edit: name for edit, name in self.edits.items() if edit not in held_ids}
        self.backup = (archive, stored, set(self.dismissed))

    def restore_backup(self, _):
        """Puts the backup in the study's place, under the open windows. What they have not saved yet must survive."""
        if self.backup is None:
            return
        archive, stored, dismissed = self.backup
        self.study.close()
        shutil.rmtree(self.study.folder)
        list(run_job(self.study.folder, Restore(archive)))
        self.study = Study.open(self.study.folder)
        self._move_to_server()
        held_ids = set().union(*(window.held_ids() for window in self.windows))
        self.edits = stored | {edit: name for edit, name in self.edits.items() if edit in held_ids}
        self.dismissed |= dismissed
        self.being_drawn = None
        self.verify(self._cases_in_play(), after="a restore")

    def _move_to_server(self):
        if self.new_database:
            finish(self.study, Move(self.new_database()))
            self.study = Study.open(self.study.folder)


def _leading_to(view, revision_id):
    return {revision.id for revision in revisions.ancestry(view.history, revision_id)}


def _in_view(view):
    """Returns the ids of the revisions that a view, or an editor, has in any of its versions."""
    return set().union(*(_leading_to(view, head.revision_id) for head in [view.head, *view.versions]))


def _check_blindness(editor):
    """A blind reader's history has their own edits, and at most the drawing that a model made from nothing."""
    if editor.blind:
        authors = {revision.author for revision in editor.visible_history if revision.source is not Source.MODEL}
        assert authors <= {editor.person.name}
        assert not editor.versions
