"""Which approved glands teach the task ghosts, and whether there are enough of them."""

from collections.abc import Sequence

from sqlalchemy import Connection

from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Shape
from meibodesk.study import review
from meibodesk.workflows.training.material import ApprovedCase

MIN_GLANDS_OF_EACH_CLASS = 10
MAX_CASES_READ = 60  # while the window waits; in a larger study it is left to the run to find too few


def marked_glands(annotation: Annotation) -> list[Shape]:
    """Returns the glands that are marked as ghost or as normal. Pieces of an unseparated mask are no single glands."""
    if annotation.ungradable or not annotation.glands or not annotation.layers[Layer.GLANDS].separated:
        return []
    return [gland for gland in annotation.glands if gland.ghost is not None]


def too_few(ghosts: int, normal: int) -> str | None:
    if min(ghosts, normal) >= MIN_GLANDS_OF_EACH_CLASS:
        return None
    return (
        f"Too few ghost marks to learn from: the training cases have {ghosts} ghosts and {normal} normal glands, "
        f"and {MIN_GLANDS_OF_EACH_CLASS} of each are needed. Mark ghosts with G, and approve those lids."
    )


def lack_of_marks(db: Connection, cases: Sequence[ApprovedCase]) -> str | None:
    if len(cases) > MAX_CASES_READ:
        return None
    marks = [gland.ghost for case in cases for gland in marked_glands(review.compose(db, case.revisions))]
    return too_few(ghosts=marks.count(True), normal=marks.count(False))
