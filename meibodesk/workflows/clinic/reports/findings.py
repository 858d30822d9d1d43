"""What the patient is told and shown of each lid. Whatever is in doubt is said to be so, and not coloured in."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from meibodesk.formats.charts import Scene
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Extent
from meibodesk.lids.comparing.change import Fate
from meibodesk.lids.marks import Mark, mark_of
from meibodesk.lids.measuring.quality import Fault
from meibodesk.lids.terms import Eye
from meibodesk.workflows.clinic.follow_up import FATE_COLOURS, FollowUp
from meibodesk.workflows.clinic.overlays import clean_scene
from meibodesk.workflows.clinic.reports.sentences import Words
from meibodesk.workflows.clinic.visits import SITES, LidView, Site

GLAND_COLOUR = "#00c389"
LOSS_COLOUR = "#ff7a1a"
FILL = 0.45


@dataclass(frozen=True)
class Finding:
    """A lid's title, two pictures of it, and the sentences under them. It may have one picture, or none."""

    title: str
    first: Scene | None
    second: Scene | None
    text: str
    grades: Sequence[int] = ()  # those that the lid may have


def title_of(site: Site, words: Words) -> str:
    if site not in SITES:
        return words("unplaced")
    return words(f"{'right' if site.eye is Eye.RIGHT else 'left'} {site.lid}")


def finding_without_picture(site: Site, sentence_key: str, words: Words) -> Finding:
    return Finding(title_of(site, words), None, None, words(sentence_key))


def is_coloured(view: LidView) -> bool:
    """Says whether a lid has outlines that the patient can be shown."""
    result = view.result
    is_unchecked_blur = Fault.BLURRED in result.faults and not result.fully_approved
    return _is_assessed(view) and not result.withholds_grade and not is_unchecked_blur


def _is_assessed(view: LidView) -> bool:
    return not view.case.excluded and view.result.measures.gland_count is not None


def _possible_grades(view: LidView) -> Sequence[int]:
    """Returns the grade by eye, or else all from the atrophy's grade to the one that a model expects of observers.

    The two often differ on a healthy lid, where the atrophy alone would tell the patient of a loss.
    """
    result = view.result
    if view.case.excluded:
        return ()
    if result.details.clinician_grade is not None:
        return (result.details.clinician_grade,)
    if not is_coloured(view) or result.measures.meiboscore is None:
        return ()
    estimates = [result.measures.meiboscore]
    if result.suggestion:
        estimates.append(result.suggestion.grade)
    return range(min(estimates), max(estimates) + 1)


def _grade_sentence(view: LidView, grades: Sequence[int], words: Words) -> str:
    if view.case.details.clinician_grade is not None:
        return words("graded by eye", grade=grades[0])
    if len(grades) > 1:
        return words("estimated range", low=grades[0], high=grades[-1])
    return words("graded by outlines" if view.result.fully_approved else "estimated", grade=grades[0])


def finding_today(view: LidView, words: Words) -> Finding:
    """Returns a lid's clean picture, the same with its glands and its loss coloured, and its grade in words."""
    result = view.result
    grades = _possible_grades(view)
    sentences = [_grade_sentence(view, grades, words)] if grades else []

    clean = clean_scene(view)
    if not is_coloured(view):
        if _is_assessed(view):
            sentences.append(words("doubted"))
        elif not grades:
            sentences.append(words("not assessed"))
        return Finding(title_of(view.site, words), clean, None, " ".join(sentences), grades)

    annotation = result.annotation
    if any(tracing.extent is not Extent.WHOLE for tracing in annotation.layers.values()):
        sentences.append(words("partly marked"))
    if result.faults:
        sentences.append(words("poor picture"))
    marks = [mark_of(Layer.EYELID, shape) for shape in annotation.shapes(Layer.EYELID)]  # the grade is a share of it
    marks += [Mark(shape.outline, LOSS_COLOUR, FILL, edged=False) for shape in annotation.shapes(Layer.ATROPHY)]
    marks += [Mark(gland.outline, GLAND_COLOUR, FILL, edged=False) for gland in annotation.glands]
    return Finding(title_of(view.site, words), clean, replace(clean, marks=marks), " ".join(sentences), grades)


def finding_of_change(follow_up: FollowUp, words: Words) -> Finding:
    """Returns a lid's earlier picture and today's, each with its date as the caption, and what changed."""
    earlier = clean_scene(follow_up.earlier)
    later = clean_scene(follow_up.later)
    change = follow_up.change
    text = words("not compared")
    if change and not follow_up.is_by_points_alone and is_coloured(follow_up.earlier) and is_coloured(follow_up.later):
        lost = change.count(Fate.LOST)
        shortened = change.count(Fate.SHORTENED)
        if lost or shortened:
            text = words("changed", lost=lost, shortened=shortened)
            gone = [Mark(gland.gone, FATE_COLOURS[Fate.LOST], bold=True) for gland in change.glands if gland.gone]
            later = replace(later, marks=gone)
        elif follow_up.is_good_news:
            text = words("unchanged")
    earlier = replace(earlier, caption=words.date(follow_up.earlier.case.details.visit_day))
    later = replace(later, caption=words.date(follow_up.later.case.details.visit_day))
    return Finding(title_of(follow_up.later.site, words), earlier, later, text)


def approval_sentence(views: Collection[LidView], words: Words) -> str:
    """Says who approved the colours that are shown. It is empty if none are."""
    results = [view.result for view in views if is_coloured(view)]
    names = ", ".join(sorted({approval.author for result in results for approval in result.approved.values()}))
    if not results:
        return ""
    if all(result.fully_approved for result in results):
        return words("approved", names=names)
    return words("partly approved", names=names) if names else words("not approved")
