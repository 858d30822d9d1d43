"""Two visits of one lid, compared in the area that both pictures show."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely

from meibodesk.arrays import Array, Mask
from meibodesk.formats.charts import Legend, Scene
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.comparing.alignment import MatchingPoints, align
from meibodesk.lids.comparing.change import Fate, LidChange, compare_visits
from meibodesk.lids.geometry.raster import Outline, Size, as_outline, rasterise
from meibodesk.lids.marks import LAYER_COLOURS, Mark
from meibodesk.lids.measuring.measurements import LidMeasures, measure
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.workflows.clinic.matching_points import stored_points
from meibodesk.workflows.clinic.overlays import GLAND_COLOUR, UNKNOWN_COLOUR, lid_scene
from meibodesk.workflows.clinic.trends import RetakeNoise
from meibodesk.workflows.clinic.visits import LidView
from meibodesk.workflows.lids.columns import LID_MEASURES, column_by_key
from meibodesk.workflows.lids.results import Column, LidResult

FATE_COLOURS = {
    Fate.KEPT: GLAND_COLOUR,
    Fate.SHORTENED: "#ffd400",
    Fate.LOST: "#ff3b30",
    Fate.UNCERTAIN: "#2f8cff",
    Fate.NOT_SEEN: UNKNOWN_COLOUR,
}
FATE_LEGEND = Legend(entries=[(colour, fate.capitalize()) for fate, colour in FATE_COLOURS.items()])
COMPARED_COLUMN_KEYS = ("atrophy_pct", "gland_density_pct", "gland_count", "mean_length_*")
NOT_ALIGNED = "These two pictures do not align, so their glands are not compared. If it is the same lid, match points."
BY_POINTS_ALONE = "The pictures are laid over each other by your points alone, which is too rough to tell a lost gland."

# The opacity of the fill of a gland, of a part of a gland that is gone, and of the area that only one visit shows.
GLAND_FILL = 0.1
LOSS_FILL = 0.35
UNSEEN_FILL = 0.55

# The difference picture keeps detail between two sizes: the width of the compared area, divided by each of these.
FINEST_DETAIL_DIVISOR = 400
COARSEST_DETAIL_DIVISOR = 10
# Its grey levels: outside the compared area, where nothing changed, and for a change of one mean gland contrast.
OUTSIDE_GREY = 25
UNCHANGED_GREY = 140
GREY_PER_CONTRAST = 45


@dataclass(frozen=True)
class MeasureChange:
    """One measurement of the whole lid at both visits, as the chart over time has it.

    `in_shared_area` is its change within what both pictures show, if they are aligned. `judgement` says whether that
    change, or else the whole lid's, may be noise.
    """

    column: Column[LidResult]
    earlier: float
    later: float
    in_shared_area: float | None
    judgement: str
    is_beyond_noise: bool = False


@dataclass(frozen=True)
class FollowUp:
    """The comparison of one lid at two visits.

    `verdict` is the outcome in a sentence. Where the visits cannot be compared, it says why, and `change` is None.
    """

    earlier: LidView
    later: LidView
    verdict: str
    change: LidChange | None = None
    measures: tuple[MeasureChange, ...] = ()
    is_by_points_alone: bool = False

    @classmethod
    def of(
        cls, earlier: LidView, later: LidView, noise: RetakeNoise, points: MatchingPoints | None = None
    ) -> "FollowUp":
        """Aligns the two pictures, and finds what became of each gland and each measurement."""
        earlier_annotation = earlier.result.annotation
        later_annotation = later.result.annotation
        if not (_is_comparable(earlier_annotation) and _is_comparable(later_annotation)):
            return cls(earlier, later, "Both visits need a gradable picture with its eyelid and glands drawn.")
        alignment = align(earlier.pixels, earlier_annotation.eyelid, later.pixels, later_annotation.eyelid, points)
        if alignment is None:
            return cls(earlier, later, NOT_ALIGNED, measures=_measure_changes(earlier, later, None, noise))
        change = compare_visits(alignment, earlier.pixels, earlier_annotation, later.pixels, later_annotation)
        if change.seen.is_empty:
            return cls(earlier, later, "No part of the lid is traced at both visits.")
        is_rough = alignment.likeness is None
        verdict = BY_POINTS_ALONE if is_rough else _verdict(change)
        return cls(earlier, later, verdict, change, _measure_changes(earlier, later, change, noise), is_rough)

    @classmethod
    def since(cls, study: Study, earlier: Case, later: LidView) -> "FollowUp":
        """Compares a lid's glands with an earlier take's, by any points that were matched. No noise is judged."""
        points = stored_points(study, earlier, later.case)
        return cls.of(LidView.of(study, earlier), later, RetakeNoise([]), points)

    @property
    def is_good_news(self) -> bool:
        """Whether most glands are seen to be kept, and none is lost or shortened."""
        if self.change is None or self.is_by_points_alone:
            return False
        has_loss = any(gland.gone for gland in self.change.glands)
        return not has_loss and self.change.count(Fate.KEPT) > len(self.change.glands) / 2

    @property
    def note_on_atrophy(self) -> str:
        """A sentence for when no gland is lost and yet atrophy has risen by more than its noise. Otherwise empty."""
        atrophy = next((each for each in self.measures if each.column.name == "atrophy_pct"), None)
        if not self.is_good_news or atrophy is None or not atrophy.is_beyond_noise:
            return ""
        rise = atrophy.in_shared_area or 0
        if rise <= 0:
            return ""
        return f"Yet atrophy is {rise:.1f} points higher, which can come of how the lid was turned or drawn."

    @property
    def cautions(self) -> list[str]:
        """Sentences that say what differs between the visits besides the lid, and what is wrong with either picture."""
        earlier = self.earlier.result
        later = self.later.result
        cautions = []
        earlier_device = earlier.details.device or "unknown"
        later_device = later.details.device or "unknown"
        if earlier_device != later_device:
            cautions.append(f"The devices differ: {earlier_device}, then {later_device}.")
        if earlier.model != later.model:
            cautions.append(f"The models differ: {earlier.model or 'none'}, then {later.model or 'none'}.")
        if earlier.fully_approved != later.fully_approved:
            cautions.append("Only one of the two is approved.")
        if earlier.doubt:
            cautions.append(f"The earlier drawing is doubted. {earlier.doubt}")
        if later.doubt:
            cautions.append(f"The later drawing is doubted. {later.doubt}")
        cautions += [f"Earlier: {fault}" for fault in self.earlier.faults]
        cautions += [f"Later: {fault}" for fault in self.later.faults]
        return cautions

    def scenes(self) -> tuple[Scene, Scene]:
        """Returns the scenes of the earlier and the later visit.

        If the pictures align, both are in the later picture's coordinates, and each gland has the colour of its fate.
        """
        earlier = lid_scene(self.earlier, colouring=None)
        later = lid_scene(self.later, colouring=None)
        if change := self.change:
            area_marks = self.area_marks()
            earlier_glands = [_gland_mark(gland.earlier.outline, gland.fate) for gland in change.glands]
            later_glands = _later_gland_marks(change, self.later.result.annotation)
            earlier = replace(later, pixels=change.pixels, marks=area_marks + earlier_glands)
            later = replace(later, marks=area_marks + later_glands + _loss_marks(change, LOSS_FILL))
        return replace(earlier, caption=_caption(self.earlier)), replace(later, caption=_caption(self.later))

    def difference_scene(self) -> Scene:
        """Returns a scene of what changed between the pictures. If they are not compared, it is the later visit's."""
        _, later = self.scenes()
        if self.change is None:
            return later
        pixels = _difference_picture(self.change.pixels, self.later.pixels, self.change.seen)
        return Scene(pixels, _loss_marks(self.change, fill=0), later.bounds, "Dark: faded since. Bright: new.")

    def area_marks(self) -> list[Mark]:
        """Returns marks that grey out what only one visit shows of the eyelid, and outline what both show.

        There are none if the visits are not compared.
        """
        if self.change is None:
            return []
        either_eyelid = shapely.union(self.change.annotation.eyelid, self.later.result.annotation.eyelid)
        unseen = as_outline(either_eyelid - self.change.seen)
        return [
            Mark(unseen, UNKNOWN_COLOUR, UNSEEN_FILL, edged=False),
            Mark(self.change.seen, LAYER_COLOURS[Layer.EYELID]),
        ]


def _is_comparable(annotation: Annotation) -> bool:
    return bool(annotation.eyelid) and Layer.GLANDS in annotation.layers and not annotation.ungradable


def _caption(view: LidView) -> str:
    return f"{view.case.details.visit_day}. {view.result.provenance}"


def _verdict(change: LidChange) -> str:
    lost = change.count(Fate.LOST)
    shortened = change.count(Fate.SHORTENED)
    unseen = change.count(Fate.NOT_SEEN)
    outcome = f"{lost} lost and {shortened} shortened" if lost or shortened else "none is lost or shortened"
    verdict = f"Of {len(change.glands) - unseen} glands seen at both visits, {outcome}."
    if unseen:
        verdict += f" {unseen} not seen."
    if uncertain := change.count(Fate.UNCERTAIN):
        verdict += f" {uncertain} cannot be told, being small, faint or not in clear view."
    return verdict


def _gland_mark(outline: Outline, fate: Fate) -> Mark:
    return Mark(outline, FATE_COLOURS[fate], GLAND_FILL)


def _later_gland_marks(change: LidChange, later: Annotation) -> list[Mark]:
    """Returns a mark for each gland of the later visit, in the colour of the fate of the earlier gland that it is."""
    fates: dict[str, Fate] = {}
    for gland_change in change.glands:
        # Several earlier glands may be one gland later. If any of them is shortened, that is what is shown.
        if gland_change.later and fates.get(gland_change.later.id) is not Fate.SHORTENED:
            fates[gland_change.later.id] = gland_change.fate

    marks = []
    for gland in later.glands:
        if gland.id in fates:
            fate = fates[gland.id]
        elif change.seen.contains(gland.outline.representative_point()):
            fate = Fate.UNCERTAIN
        else:
            fate = Fate.NOT_SEEN
        marks.append(_gland_mark(gland.outline, fate))
    return marks


def _loss_marks(change: LidChange, fill: float) -> list[Mark]:
    """Returns a mark for each gland, or part of a gland, that is gone at the later visit."""
    return [
        Mark(gland.gone, FATE_COLOURS[gland.fate], fill, dashed=True, bold=True)
        for gland in change.glands
        if gland.gone
    ]


def _measure_changes(
    earlier: LidView, later: LidView, change: LidChange | None, noise: RetakeNoise
) -> tuple[MeasureChange, ...]:
    """Returns the measurements that both visits have."""
    in_shared_area = None
    if change is not None:
        # The earlier outlines have been laid over the later picture, so the later picture's scale serves for both.
        in_shared_area = (
            replace(later.result, measures=_measure_within(change.seen, change.annotation, change.pixels)),
            replace(later.result, measures=_measure_within(change.seen, later.result.annotation, later.pixels)),
        )
    scaled = all(view.case.details.mm_per_pixel for view in (earlier, later))
    changes = []
    for key in COMPARED_COLUMN_KEYS:
        column = column_by_key(LID_MEASURES, key, scaled=scaled)
        if whole := _both_values(column, earlier.result, later.result):
            before, after = whole
            shared = _both_values(column, *in_shared_area) if in_shared_area else None
            shared_change = shared[1] - shared[0] if shared else None
            judged = after - before if shared_change is None else shared_change
            judgement = noise.judge(column.name, judged)
            is_beyond_noise = noise.is_exceeded_by(column.name, judged)
            changes.append(MeasureChange(column, before, after, shared_change, judgement, is_beyond_noise))
    return tuple(changes)


def _both_values(column: Column[LidResult], earlier: LidResult, later: LidResult) -> tuple[float, float] | None:
    before = column.value(earlier)
    after = column.value(later)
    if isinstance(before, int | float) and isinstance(after, int | float):
        return before, after
    return None


def _measure_within(area: Outline, annotation: Annotation, pixels: Array) -> LidMeasures:
    """Measures a lid within an area, with each gland cut off at the area's edge."""
    tracing = annotation.layers[Layer.GLANDS]
    cut_glands = [replace(gland, outline=as_outline(gland.outline & area)) for gland in tracing.shapes]
    remaining = tuple(gland for gland in cut_glands if gland.outline)
    cut_annotation = annotation.with_layer(Layer.GLANDS, replace(tracing, shapes=remaining))
    return measure(cut_annotation, pixels, area)


def _difference_picture(earlier: Array, later: Array, seen: Outline) -> Array:
    """Returns an 8-bit picture of the difference between two aligned pictures, within the area `seen`.

    It compares their gland patterns and not their pixels, as lighting and exposure are never the same twice.
    """
    inside = rasterise([seen], Size(*later.shape))
    left, _, right, _ = seen.bounds
    width = right - left
    difference = _gland_pattern(later, inside, width) - _gland_pattern(earlier, inside, width)
    grey = np.clip(UNCHANGED_GREY + GREY_PER_CONTRAST * difference, 0, 255)
    return np.where(inside, grey, OUTSIDE_GREY).astype(np.uint8)


def _gland_pattern(pixels: Array, inside: Mask, lid_width: float) -> Array:
    """Returns a picture without its noise and its uneven lighting, scaled to a mean contrast of 1 within `inside`."""
    smooth = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), lid_width / FINEST_DETAIL_DIVISOR)
    window = 1 + int(lid_width / COARSEST_DETAIL_DIVISOR)
    lighting = cv2.blur(smooth, (window, window))
    detail = smooth - lighting
    mean_contrast = np.abs(detail[inside]).mean() + 1e-6  # A blank picture must not divide by zero.
    return np.asarray(detail / mean_contrast)
