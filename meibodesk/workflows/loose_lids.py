"""Drawing and measuring one picture that belongs to no study."""

from pathlib import Path
from typing import TYPE_CHECKING

from meibodesk.formats.cells import eye_and_lid_in_name
from meibodesk.formats.images import Picture
from meibodesk.lids.measurements import measure
from meibodesk.lids.terms import Lid
from meibodesk.study.cases import Details, Status
from meibodesk.workflows.columns import LidResult

if TYPE_CHECKING:
    from meibodesk.workflows.drawing import Drawer  # imports torch


def analyse_picture(
    picture: Picture, name: str, drawer: "Drawer", mm_per_pixel: float | None, lid: Lid | None = None
) -> LidResult:
    """What is given takes precedence over what the file and its `name` say."""
    eye, named_lid = eye_and_lid_in_name(stem := Path(name).stem)
    drawing, scale = drawer.draw(picture.pixels, lid or named_lid), mm_per_pixel or picture.mm_per_pixel
    details = Details(visit_day=picture.day, eye=picture.eye or eye, lid=drawing.lid, mm_per_pixel=scale)
    drawn = drawing.annotation
    status = Status.NO_EYELID if drawn.no_eyelid else Status.PREDRAWN
    return LidResult(name, stem, details, drawn, measure(drawn, picture.pixels), status, certainty=drawing.certainty)
