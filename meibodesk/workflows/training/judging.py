"""Scoring two models on held-out cases."""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from meibodesk.errors import MeiboDeskError
from meibodesk.files import write_whole
from meibodesk.formats.json_files import write_json
from meibodesk.formats.model_files import Task, read_info
from meibodesk.formats.overlay_jpeg import encode_overlay
from meibodesk.lids.annotation import Annotation, Source
from meibodesk.lids.rules import GHOST_RULE
from meibodesk.models.devices import choose_device
from meibodesk.progress import Event, Finished, Progress
from meibodesk.study import revisions, runs, splits
from meibodesk.study.folder import Study
from meibodesk.workflows.exporting import case_pixels
from meibodesk.workflows.requests import Compare
from meibodesk.workflows.training.comparison import Comparison, ScoredCase, compare
from meibodesk.workflows.training.learners import LEARNERS, Judge, Learner
from meibodesk.workflows.training.material import Approved, gather
from meibodesk.workflows.training.run_folder import SIDES, Run


def model_name(folder: Path | None) -> str:
    return read_info(folder).name if folder else GHOST_RULE.name


def score(
    learner: Learner, judges: Sequence[Judge], cases: Sequence[Approved], current_name: str
) -> Generator[Event, None, list[ScoredCase]]:
    scored = []
    for done, approved in enumerate(cases):
        yield Progress("Comparing on held-out cases", done, len(cases))
        case, truth = learner.load(approved)
        pixels = case_pixels(learner.study, case)
        current, candidate = (judge(case, pixels, truth)[1] for judge in judges)
        began = _began_as(learner.study, approved, truth, current_name)
        scored.append(ScoredCase(case.id, case.name, approved.group, case.details.lid, began, (current, candidate)))
    return scored


def _began_as(study: Study, approved: Approved, truth: Annotation, model: str) -> bool:
    if all(tracing.origin.source is Source.IMPORT for tracing in truth.layers.values()):
        return False
    with study.reading() as db:
        history = {revision.id: revision for revision in revisions.history(db, approved.case_id)}
    lines = (revisions.ancestry(history, revision_id) for revision_id in approved.revisions.values())
    drawn_by = {next((r.author for r in line if r.source is Source.MODEL), None) for line in lines}
    return model in drawn_by | {gland.ghost_origin.name for gland in truth.glands if gland.ghost_origin}


def publish(learner: Learner, judges: Sequence[Judge], cases: Sequence[Approved], result: Comparison, run: Run) -> None:
    """The figures, and pictures of the cases that changed most."""
    changed = {case.case_id for case in result.improved + result.worsened}
    for approved in cases:
        if approved.case_id in changed:
            case, truth = learner.load(approved)
            pixels = case_pixels(learner.study, case)
            drawings = [truth, *(judge(case, pixels, truth)[0] for judge in judges)]
            for side, drawing in zip(SIDES, drawings, strict=True):
                write_whole(run.picture_path(case.id, side), encode_overlay(pixels, drawing, around=truth))
    write_json(run.figures_path, result, Comparison)


def compare_models(study: Study, request: Compare) -> Iterator[Event]:
    task: Task = request.task
    with study.writing() as db:
        material = gather(db, task)
        splits.store_splits(db, material.splits)
    cases = material.locked if request.on_test else material.held_out
    if not cases:
        raise MeiboDeskError(f"No approved cases are {'in a locked test set' if request.on_test else 'held out'}.")
    learner = LEARNERS[task](study, choose_device(request.device))
    folders = [runs.model_folder(study, task, run) for run in (request.current, request.candidate)]
    judges = [learner.load_judge(folder) for folder in folders]
    current, candidate = map(model_name, folders)
    scored = yield from score(learner, judges, cases, current)
    caution = ["These figures are from the locked test set. Report them; do not choose a model by them."]
    result = compare(task, (current, candidate), scored, material.warnings + caution * request.on_test)
    run = Run(study.cache_path("comparisons", runs.new_run_name(task)))
    publish(learner, judges, cases, result, run)
    yield Finished(result.verdict, str(run.folder))
