"""Running models on held-out cases, and writing their figures and the pictures of how they compare."""

import random
import time
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from meibodesk.errors import MeiboDeskError
from meibodesk.files import write_whole
from meibodesk.formats.json_files import write_json
from meibodesk.formats.model_files import Task, read_info
from meibodesk.models.core.devices import choose_device
from meibodesk.progress import Event, Produced, Progress
from meibodesk.study import runs, splits
from meibodesk.study.folder import Study
from meibodesk.workflows.jobs.requests import Compare, RecipeOptions, Score
from meibodesk.workflows.training.comparison import Comparison, ScoredCase
from meibodesk.workflows.training.learner import AnyJudge, AnyLearner, make_learner
from meibodesk.workflows.training.material import ApprovedCase, gather_material
from meibodesk.workflows.training.run_folder import CasePicture, Run
from meibodesk.workflows.training.standing import Standing
from meibodesk.workflows.training.tasks import description_of
from meibodesk.workflows.training.verdict import compare

TEST_SET_WARNING = "These figures are from the locked test set. Report them; do not choose a model by them."
UNCORRECTED_WARNING = (
    "This model also learned from its own drawings of pictures that were not approved then. "
    "If some of those are among these cases, that may flatter it."
)
MIN_CASES_SCORED = 5  # for the standing of a model, however long they take


class Contestant(NamedTuple):
    """One of the two models in a comparison."""

    name: str
    judge: AnyJudge


def load_contestant(learner: AnyLearner, folder: Path | None) -> Contestant:
    """Loads the model in a folder or, for None, the task's baseline."""
    judge = learner.load_judge(folder)
    return Contestant(learner.name_of(folder), judge)


def score(
    learner: AnyLearner, current: Contestant, candidate: Contestant, cases: Sequence[ApprovedCase]
) -> Generator[Event, None, list[ScoredCase]]:
    """Runs both models on each case. Yields progress, and returns the scores."""
    scored = []
    for done, approved in enumerate(cases):
        yield Progress("Comparing on held-out cases", done, len(cases))
        scored.append(_score_case(learner, current, candidate, approved))
    return scored


def _score_case(learner: AnyLearner, current: Contestant, candidate: Contestant, approved: ApprovedCase) -> ScoredCase:
    case, truth = learner.load(approved)
    original = learner.original(case)
    current_rows = current.judge(case, original, truth).rows
    candidate_rows = current_rows if candidate is current else candidate.judge(case, original, truth).rows
    return ScoredCase(
        case_id=case.id,
        name=case.name,
        group=approved.group,
        side=learner.side_of(case, truth),
        began_as_current=learner.began_as(current.name, approved, truth),
        rows=(current_rows, candidate_rows),
    )


def write_results(
    learner: AnyLearner,
    current: Contestant,
    candidate: Contestant,
    cases: Sequence[ApprovedCase],
    result: Comparison,
    run: Run,
) -> None:
    """Writes pictures of those cases that changed most, and then the figures, which mark the run as finished."""
    changed_most = {case.case_id for case in result.improved + result.worsened}
    for approved in cases:
        if approved.case_id not in changed_most or not description_of(result.task).draws:
            continue
        case, truth = learner.load(approved)
        original = learner.original(case)
        to_show = {
            CasePicture.APPROVED: truth,
            CasePicture.CURRENT: current.judge(case, original, truth).output,
            CasePicture.NEW: candidate.judge(case, original, truth).output,
        }
        for picture, shown in to_show.items():
            write_whole(run.picture_path(case.id, picture), learner.picture(original, shown, truth))
    write_json(run.figures_path, result, Comparison)


def compare_models(study: Study, request: Compare) -> Iterator[Event]:
    """Compares any two models of a task. The results go to a folder like a run's, in the study's cache."""
    task = request.task
    with study.writing() as db:
        material = gather_material(db, task)
        splits.store_splits(db, material.splits)

    cases = material.locked if request.on_test else material.held_out
    if not cases:
        where = "in a locked test set" if request.on_test else "held out"
        raise MeiboDeskError(f"No approved cases are {where}.")
    warnings = list(material.warnings)
    if request.on_test:
        warnings.append(TEST_SET_WARNING)

    current_folder = runs.model_folder(study, task, request.current)
    candidate_folder = runs.model_folder(study, task, request.candidate)
    # Where two classifiers learned different columns, the candidate's counts.
    learner = _learner_for(study, task, candidate_folder or current_folder, request.device)
    current = load_contestant(learner, current_folder)
    candidate = load_contestant(learner, candidate_folder)

    scored = yield from score(learner, current, candidate, cases)
    result = compare(task, (current.name, candidate.name), scored, warnings)
    run = Run(study.cache_path("comparisons", runs.new_run_name(task)))
    write_results(learner, current, candidate, cases=cases, result=result, run=run)
    yield Produced(result.verdict, run.folder)


def score_current_model(study: Study, request: Score) -> Iterator[Event]:
    """Writes the `Standing` of a task's current model to the study's cache. A locked test set is not used."""
    task = request.task
    with study.reading() as db:
        material = gather_material(db, task)
        run_name = runs.current_run(db, task)
    folder = runs.model_folder(study, task, run_name)
    # A model that was trained here may have learned from any training case, if only through the one it began as.
    was_trained_here = folder is not None and Run(folder).config_path.exists()
    cases = material.held_out if was_trained_here else material.held_out + material.training
    learner = _learner_for(study, task, folder, request.device)
    model = load_contestant(learner, folder)

    scored = []
    started = time.monotonic()
    for done, approved in enumerate(random.Random(0).sample(cases, len(cases))):
        if done >= MIN_CASES_SCORED and time.monotonic() - started > request.seconds:
            break
        yield Progress("Scoring the current model", done, len(cases))
        scored.append(_score_case(learner, model, model, approved))
    standing = Standing.of(task, model.name, scored, available=len(cases))
    if folder is not None and was_trained_here and read_info(folder).uncorrected_pictures:
        standing.warnings.append(UNCORRECTED_WARNING)
    path = study.cache_path("standings", f"{uuid4().hex}.json")
    write_json(path, standing, Standing)
    yield Produced(standing.scope(), path)


def _learner_for(study: Study, task: Task, folder: Path | None, device: str) -> AnyLearner:
    """Returns a learner to score a model by. A classifier is scored on the column that it learned."""
    column = read_info(folder).column if folder else None
    return make_learner(task, study, choose_device(device), RecipeOptions(column=column))
