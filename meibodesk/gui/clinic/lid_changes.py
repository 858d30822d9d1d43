"""Storing what a clinician says of a visit's lids: their grades, their places, and which takes count."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from meibodesk.gui.clinic.lid_tile import LidTile
from meibodesk.gui.clinic.lids_view import LidsView
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.dialogs import ask
from meibodesk.lids.measuring.suggested_grade import GRADES
from meibodesk.lids.terms import Eye, Lid
from meibodesk.study.cases import Case
from meibodesk.study.doubts import clear_doubt
from meibodesk.workflows.cases.details import change_details
from meibodesk.workflows.clinic.editing import place_lids
from meibodesk.workflows.clinic.visits import SITES, Site, choose_take

SWAP = "Swap them"
KEEP_BOTH = "Keep both, as takes of one lid"


class LidChanges:
    """The handlers of the tiles' controls, and of the keys for grades."""

    def __init__(self, desk: Desk, actions: Actions, lids: LidsView) -> None:
        self._desk = desk
        self._lids = lids
        self._outlines_switch = actions["visit.outlines"]
        self._reveals_when_graded = False
        for tile in lids.grid.tiles:
            tile.take_chosen.connect(self._choose_take)
            tile.graded.connect(partial(self._grade, tile))
            tile.eye_chosen.connect(partial(self._give_eye, tile))
            tile.confirmed.connect(partial(self._confirm_drawing, tile))
        lids.grid.moved.connect(self._place)
        for grade in GRADES:
            actions.bind_one(lids, f"grade.{grade}", partial(self._grade_by_key, grade))
        actions.bind(lids, clear_grade=partial(self._grade_by_key, None))

    def hide_outlines_until_graded(self) -> None:
        """Hides the outlines, so that the grades by eye owe nothing to them."""
        self._reveals_when_graded = self._reveals_when_graded or self._outlines_switch.isChecked()
        self._outlines_switch.setChecked(False)

    def _grade_by_key(self, grade: int | None) -> None:
        """Grades the focused lid, and goes on to the next."""
        grid = self._lids.grid
        if self._lids.isVisible() and self._grade(grid.focused, grade) and grade is not None:
            grid.step(1)

    def _grade(self, tile: LidTile, grade: int | None) -> bool:
        """Returns whether a lid was graded, which it is only while this visit's picture of it is on show."""
        if tile.view is None:
            return False
        if not self._lids.sliders.shows_this_visit:
            self._lids.sliders.go_to_this_visit()
            tile.show_grade(tile.view.case.details.clinician_grade)
            self._desk.status_message.emit("Nothing was graded, as the last visit was showing. Here is this visit.")
            return False
        desk = self._desk
        case = desk.cases[tile.view.case.id]
        with self._changing([case.id]), desk.study.writing() as db:
            change_details(db, case, desk.person, clinician_grade=grade)
        tile.show_grade(grade)
        given = "no grade" if grade is None else f"grade {grade}"
        desk.status_message.emit(f"{tile.view.site.title}: {given} by eye.")
        grades = [desk.cases[view.case.id].details.clinician_grade for view in self._lids.grid.views.values()]
        if self._reveals_when_graded and None not in grades:
            self._reveals_when_graded = False
            self._outlines_switch.setChecked(True)
        return True

    def _choose_take(self, case_id: int) -> None:
        with self._changing([case_id]):
            choose_take(self._desk.study, case_id)

    def _confirm_drawing(self, tile: LidTile) -> None:
        if tile.view:
            case = tile.view.case
            with self._changing([case.id]), self._desk.study.writing() as db:
                clear_doubt(db, case.current_id, self._desk.person.name)

    def _give_eye(self, tile: LidTile, eye: Eye) -> None:
        if tile.view is None:
            return
        lid = tile.view.case.details.lid
        if lid is None and (answer := ask(self._lids, "Which lid is it?", *(each.capitalize() for each in Lid))):
            lid = Lid(answer.lower())
        if lid:
            self._place(tile.view.case, Site(eye, lid))

    def _place(self, case: Case, site: Site) -> None:
        """Moves a lid. If another is there, it asks what is to become of that one."""
        takes = self._lids.visit.takes
        origin = Site.of(case)
        moves = [(case, site)]
        if site in takes:
            answers = [SWAP, KEEP_BOTH] if origin in SITES else [KEEP_BOTH]
            answer = ask(self._lids, f"This visit has a picture of the {site.title} already.", *answers)
            if answer is None:
                return
            if answer == SWAP:
                moves = [*((each, site) for each in takes[origin]), *((each, origin) for each in takes[site])]
        with self._changing([moved.id for moved, _ in moves]):
            place_lids(self._desk.study, self._desk.person, moves)
        self._desk.status_message.emit(f"{case.name} is now the {site.title}.")

    @contextmanager
    def _changing(self, case_ids: Sequence[int]) -> Iterator[None]:
        """Has the pages show these cases as they are after the block, also if a change was refused."""
        try:
            yield
        finally:
            self._desk.refresh(case_ids)
            if self._desk.case_id in case_ids:
                self._desk.reload_case()
