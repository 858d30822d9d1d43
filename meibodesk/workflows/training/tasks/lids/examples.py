"""Turning approved lids into the cached examples that every recipe for lids learns from."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from meibodesk.errors import MeiboDeskError
from meibodesk.layers import Layer
from meibodesk.lids.annotation import ANATOMY, Annotation
from meibodesk.lids.atrophy.rule import follows_rule
from meibodesk.lids.geometry.raster import Outline, as_outline
from meibodesk.lids.terms import Lid
from meibodesk.models.core.devices import threaded_map
from meibodesk.models.lids.examples import LidExample, generated_example, store_example
from meibodesk.models.lids.model import LidModel
from meibodesk.progress import Event, Progress
from meibodesk.study.cases import Case
from meibodesk.workflows.training.material import ApprovedCase
from meibodesk.workflows.training.tasks.lids.learner import LidLearner

MIN_LIDS_WITH_ATROPHY = 5  # for a model to draw atrophy itself, in place of the rule
GUESSED_EYELID_MARGIN = 0.05  # round the traced glands and atrophy, as a share of the picture's width
# Tells these examples from any in the cache that were scaled by the eyelid's width alone, as MeiboDesk 0.1 did.
EXAMPLE_SUFFIX = ".whole.npy"


@dataclass(frozen=True)
class LabExamples:
    """The examples made from a lab's lids, and whether enough of them show atrophy for a model to learn it."""

    examples: list[LidExample]
    teach_atrophy: bool


def lab_examples(
    learner: LidLearner, cases: Sequence[ApprovedCase], model: LidModel
) -> Generator[Event, None, LabExamples]:
    """Returns an example for each usable case. `model` finds the eyelid, or tells upper from lower, where needed."""
    examples = []
    with_atrophy = 0
    results = threaded_map(partial(_prepare_case, learner, model), cases, model.device)
    for done, (example, shows_atrophy) in enumerate(results, start=1):
        yield Progress("Preparing examples", done, len(cases))
        if example is not None:
            examples.append(example)
        if shows_atrophy:
            with_atrophy += 1
    if not examples:
        raise MeiboDeskError("None of the approved cases shows an eyelid that can be learned from.")
    return LabExamples(examples, teach_atrophy=with_atrophy >= MIN_LIDS_WITH_ATROPHY)


def generated_examples(count: int, lab: LabExamples) -> Generator[Event, None, list[LidExample]]:
    """Returns examples of generated lids, which are cached beside the lab's."""
    folder = lab.examples[0].path.parent
    generated: list[LidExample] = []
    for example in threaded_map(partial(generated_example, folder=folder), range(count)):
        yield Progress("Generating lids", len(generated), count)
        generated.append(example)
    return generated


def _prepare_case(learner: LidLearner, model: LidModel, approved: ApprovedCase) -> tuple[LidExample | None, bool]:
    """Returns the case's example, or None if it teaches nothing, and whether it has atrophy that is not the rule's.

    A network can only imitate the rule, and unlike the rule does not follow a correction of the glands.
    """
    case, annotation = learner.load(approved)
    has_outlines = any(annotation.shapes(layer) for layer in ANATOMY)
    if annotation.ungradable or not has_outlines:
        return None, False

    path = learner.example_path(approved).with_suffix(EXAMPLE_SUFFIX)
    lid = case.details.lid
    # The cache does not record which lid an example is, so the model is asked again where the case does not say.
    if not path.exists() or lid is None:
        lid = _store(learner, model, case, annotation, path)
    has_own_atrophy = bool(annotation.shapes(Layer.ATROPHY)) and not follows_rule(annotation)
    return LidExample(path, lid or Lid.UPPER), has_own_atrophy


def _store(learner: LidLearner, model: LidModel, case: Case, annotation: Annotation, path: Path) -> Lid | None:
    """Writes the case's example, and returns which lid it is. The model supplies what the lab has not given."""
    pixels = learner.original(case)
    eyelid = annotation.eyelid
    lid = case.details.lid
    if eyelid.is_empty or lid is None or _is_taller_than_wide(eyelid):
        drawing = model.draw(pixels, eyelid or None)
        annotation = annotation.lying_at(annotation.quarter_turns or drawing.quarter_turns)
        lid = lid or drawing.lid
        if eyelid.is_empty:
            eyelid = drawing.annotation.eyelid
    if eyelid.is_empty:
        eyelid = _eyelid_around_outlines(annotation, case.size.width)
    store_example(pixels, annotation, eyelid, path)
    return lid


def _eyelid_around_outlines(annotation: Annotation, picture_width: int) -> Outline:
    """Guesses an eyelid that neither the lab nor the model has drawn, from the glands and the atrophy."""
    traced = annotation.outline(Layer.GLANDS).union(annotation.outline(Layer.ATROPHY))
    return as_outline(traced.convex_hull.buffer(GUESSED_EYELID_MARGIN * picture_width))


def _is_taller_than_wide(eyelid: Outline) -> bool:
    """Tells whether the lid may lie on its side, which imported outlines do not say."""
    left, top, right, bottom = eyelid.bounds
    return bottom - top > right - left
