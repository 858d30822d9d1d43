"""Fading from a lid's picture at one visit to its picture at the visit before."""

from dataclasses import dataclass, replace

import cv2

from meibodesk.arrays import Array
from meibodesk.formats.charts import Scene
from meibodesk.formats.pictures.images import as_8_bit
from meibodesk.lids.exposure import well_exposed
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.workflows.clinic.follow_up import FollowUp
from meibodesk.workflows.clinic.visits import LidView, visit_title


@dataclass(frozen=True)
class Fade:
    """The earlier visit's scene. If it `is_aligned`, its picture and marks lie as the later picture does."""

    earlier: Scene
    is_aligned: bool

    @classmethod
    def of(cls, study: Study, earlier: Case, later: LidView) -> "Fade":
        follow_up = FollowUp.since(study, earlier, later)
        scene, _ = follow_up.scenes()
        is_aligned = follow_up.change is not None
        title = visit_title(earlier.details.visit_day)
        caption = title if is_aligned else f"{title}, not aligned with this visit"
        return cls(replace(scene, pixels=_for_screen(scene.pixels), caption=caption), is_aligned)

    def scene_at(self, share_earlier: float, later: Scene) -> Scene:
        """Returns a mixture of the two pictures, with the marks and the caption of the one that has more of it.

        Pictures that are not aligned are never mixed, as that would show glands which neither has.
        """
        nearer = self.earlier if share_earlier > 0.5 else later
        if not self.is_aligned or share_earlier == 0:
            return nearer
        pixels = cv2.addWeighted(self.earlier.pixels, share_earlier, _for_screen(later.pixels), 1 - share_earlier, 0)
        return replace(nearer, pixels=pixels, bounds=later.bounds)


def _for_screen(pixels: Array) -> Array:
    return as_8_bit(well_exposed(pixels))
