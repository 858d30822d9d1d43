"""Which pictures and scans must be neither learned from nor shared, as a case that shows them is excluded.

A case is *withheld* if it is excluded, or if it shows the same lid or jaw as one that is: the same picture or scan
under another name, or a reconstruction from a photo of an excluded scan.
"""

from collections import defaultdict

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.lids.pages import Box
from meibodesk.study.cases import Case, all_cases, cases_where
from meibodesk.study.schema import cases, cast_pictures

# Two boxes on one picture show the same lid if they share over this part of the smaller. Neighbours may overlap less.
SAME_LID_OVERLAP = 0.5
ADVICE_ON_COPIES = "If the excluded case is only a duplicate, remove it instead of excluding it."


class Exclusions:
    """A study's exclusions, as they were when they were read."""

    def __init__(self, db: Connection) -> None:
        # Every case that is in the study's lists, by its id.
        self.cases = {case.id: case for case in all_cases(db)}
        self._excluded_by_fingerprint: dict[str, list[Case]] = defaultdict(list)
        for case in cases_where(db, cases.c.excluded != "", with_dropped=True, with_removed=True):
            self._excluded_by_fingerprint[case.fingerprint].append(case)

        columns = cast_pictures.c
        photos = db.execute(sql.select(columns.case_id, columns.original, columns.making)).all()
        excluded_ids = {case.id for case in self.cases.values() if case.excluded}
        # The names of the stored photos and sketches that are kept with an excluded scan.
        self.photos = {photo.original for photo in photos if photo.case_id in excluded_ids}
        self._reconstructed_ids = {photo.case_id for photo in photos if photo.making and photo.original in self.photos}

    def withholds(self, case_id: int) -> bool:
        """Tells whether a case is withheld. So is one that is no longer in the study's lists."""
        case = self.cases.get(case_id)
        if case is None or case.excluded or case.id in self._reconstructed_ids:
            return True
        boxes = self.excluded_boxes(case)
        if case.scan:
            return bool(boxes)
        return any(_show_same_lid(box, case.framing.box) for box in boxes)

    def withholds_as_copy(self, case_id: int) -> bool:
        """Tells whether a case is withheld although it is not excluded itself."""
        return case_id in self.cases and not self.cases[case_id].excluded and self.withholds(case_id)

    def excluded_boxes(self, case: Case) -> list[Box]:
        """Returns the parts of a case's whole picture that show an excluded lid, be that its own or another."""
        boxes = []
        for excluded in self._excluded_by_fingerprint.get(case.fingerprint, []):
            box = excluded.framing.box
            # Removing a duplicate frees the case that it repeated. A removed lid of a page stays hidden in the others.
            is_neighbour = not case.scan and not _show_same_lid(box, case.framing.box)
            is_unclaimed_copy = excluded.details.subject and not case.details.subject  # so of the removed subject
            if excluded.id in self.cases or is_neighbour or is_unclaimed_copy:
                boxes.append(box)
        return boxes


def _show_same_lid(first: Box, second: Box) -> bool:
    shared_width = max(0, min(first.right, second.right) - max(first.left, second.left))
    shared_height = max(0, min(first.bottom, second.bottom) - max(first.top, second.top))
    smaller_area = min(box.size.width * box.size.height for box in (first, second))
    return shared_width * shared_height > SAME_LID_OVERLAP * smaller_area
