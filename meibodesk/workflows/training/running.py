"""One training run, from approved work to a judged model. It can stop anywhere and be resumed.

Under `torchrun`, several processes share each training step. The first of them, the leader, does all the rest.
"""

import shutil
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import cv2
import psutil
import torch
from filelock import Timeout

from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.files import write_whole
from meibodesk.formats.json_files import read_json, write_json
from meibodesk.formats.model_files import (
    CARD_FILE,
    INFO_FILE,
    WEIGHTS_FILE,
    Task,
    checked_weights,
    own_design_or_shipped,
    read_info,
)
from meibodesk.models.core import distributed
from meibodesk.models.core.devices import choose_device
from meibodesk.progress import Event, Notice, Produced
from meibodesk.study import runs, splits
from meibodesk.study.folder import Study
from meibodesk.workflows.jobs.requests import Train
from meibodesk.workflows.training.card import model_card
from meibodesk.workflows.training.comparison import ScoredCase
from meibodesk.workflows.training.fitting import fit, is_leader
from meibodesk.workflows.training.judging import Contestant, load_contestant, score, write_results
from meibodesk.workflows.training.learner import AnyLearner, make_learner
from meibodesk.workflows.training.material import ApprovedCase, count_subjects, gather_material
from meibodesk.workflows.training.recipes import base_of, check_options, find_recipe
from meibodesk.workflows.training.run_folder import Run, RunConfig, RunState, refuse_if_excluded, runs_of
from meibodesk.workflows.training.verdict import compare

TRAINING_NICENESS = 10  # on macOS and Linux, where a higher number is a lower priority
CROSS_VALIDATION_WARNING = (
    "The figures are cross-validated: each case is scored by a model trained without its fold. "
    "The current model may have learned from some of these cases, which flatters it."
)


@dataclass(frozen=True)
class Fold:
    """One round of cross-validation."""

    name: str
    training: list[ApprovedCase]
    held_out: list[ApprovedCase]


def train_model(study: Study, request: Train) -> Iterator[Event]:
    """Starts a run, or resumes a stopped one, and carries it through to its verdict. Nothing is promoted."""
    _lower_priority()
    cv2.setNumThreads(1)  # its threads would fight torch's
    torch.set_flush_denormal(True)  # arithmetic on numbers that tiny is very slow
    with distributed.process_group(choose_device(request.device)) as device:
        if not is_leader():
            _follow_leader(study, request.task, device)
            return

        run = _create_run(study, request) if request.resume is None else _find_stopped_run(study, request)
        try:
            with run.lock:
                distributed.from_first_process(_number_of(run))  # tells the other processes which run this is
                yield from _lead(study, run, device)
        except Timeout:
            raise FileError(run.folder, "this run is already training") from None
        except MeiboDeskError:
            if not run.log():  # refused before its first step, so there is nothing to resume
                shutil.rmtree(run.folder)
            raise


def _lower_priority() -> None:
    """Lets the window and other programs go before this process."""
    process = psutil.Process()
    windows_priority = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None)
    if windows_priority is not None:
        process.nice(windows_priority)
    else:
        process.nice(max(TRAINING_NICENESS, process.nice()))


def _create_run(study: Study, request: Train) -> Run:
    """Checks the request, stores the subjects' splits for good, and writes a new run's folder."""
    recipe = find_recipe(request.task, request.recipe)
    check_options(recipe, request.options)
    with study.writing() as db:
        material = gather_material(db, request.task)
        if refusal := material.refusal():
            raise FileError(study.folder, refusal)
        if request.folds > count_subjects(material.training + material.held_out):
            raise MeiboDeskError(f"There are too few subjects for {request.folds} folds.")
        splits.store_splits(db, material.splits)
        current = runs.current_run(db, request.task)

    run = Run(study.runs_folder / runs.new_run_name(request.task))
    adapted_name = None
    start = request.start or runs.model_folder(study, request.task, current)
    if start is not None:
        start_info = read_info(start, request.task)
        checked_weights(start, start_info)
        # With a copy of its own, the run can be resumed whatever becomes of the starting model.
        for name in (INFO_FILE, WEIGHTS_FILE):
            write_whole(run.start_folder / name, (start / name).read_bytes())
        if base_of(recipe).adapts:
            adapted_name = start_info.name
        elif base_of(recipe).borrows:
            adapted_name = read_info(own_design_or_shipped(start, request.task)).name

    warnings = list(material.warnings)
    if request.folds > 1:
        warnings.append(CROSS_VALIDATION_WARNING)
    config = RunConfig(
        task=request.task,
        recipe=recipe.name,
        minutes=request.minutes,
        folds=request.folds,
        seed=request.seed,
        start=adapted_name,
        current=current,
        training=material.training,
        held_out=material.held_out,
        warnings=warnings,
        options=request.options,
        steps=request.steps,
    )
    write_json(run.config_path, config, RunConfig)
    return run


def _find_stopped_run(study: Study, request: Train) -> Run:
    """Returns the stopped run that `request.resume` names or, if that is empty, the newest stopped run."""
    for run in runs_of(study, request.task):
        if request.resume in ("", run.name) and run.state is RunState.STOPPED:
            return run
    wanted = request.resume or f"for {request.task}"
    raise FileError(study.folder, f"there is no stopped run {wanted} to resume")


def _folds(config: RunConfig) -> list[Fold]:
    """Deals the subjects into folds in turn. A run that is not cross-validated has no folds."""
    if config.folds <= 1:
        return []
    cases = config.training + config.held_out
    groups = sorted({case.group for case in cases})
    folds = []
    for index in range(config.folds):
        held_out_groups = set(groups[index :: config.folds])
        training = [case for case in cases if case.group not in held_out_groups]
        held_out = [case for case in cases if case.group in held_out_groups]
        folds.append(Fold(f"fold {index + 1}", training, held_out))
    return folds


def _lead(study: Study, run: Run, device: torch.device) -> Iterator[Event]:
    """Trains the run's model, compares it with the current one, and writes its card and figures."""
    config = run.config()
    learner = make_learner(config.task, study, device, config.options)
    yield Notice(f"Run {run.name} learns from {len(config.training)} cases and is judged on {len(config.held_out)}.")
    for warning in config.warnings:
        yield Notice(warning)

    current = load_contestant(learner, runs.model_folder(study, config.task, config.current))
    scored = []
    for fold in _folds(config):
        scored += yield from _cross_validate(learner, run, config, fold, current)

    yield from fit(learner, run, config, config.training)
    # It is the saved file that is judged, whose weights may be rounded to 8 bits.
    candidate = Contestant(run.name, learner.load_judge(run.folder))
    if config.folds <= 1:
        scored = yield from score(learner, current, candidate, config.held_out)

    refuse_if_excluded(study, run, config)
    result = compare(config.task, (current.name, candidate.name), scored, config.warnings)
    write_whole(run.folder / CARD_FILE, model_card(read_info(run.folder), config, result).encode())
    write_results(learner, current, candidate, cases=config.held_out, result=result, run=run)
    shutil.rmtree(run.work_folder, ignore_errors=True)
    shutil.rmtree(run.start_folder, ignore_errors=True)

    for warning in result.warnings:
        if warning not in config.warnings:
            yield Notice(warning)
    yield Produced(result.verdict, run.folder)


def _cross_validate(
    learner: AnyLearner, run: Run, config: RunConfig, fold: Fold, current: Contestant
) -> Generator[Event, None, list[ScoredCase]]:
    """Trains a model without the fold, and returns the fold's scores. They are kept, for a run that is resumed."""
    judge = yield from fit(learner, run, config, fold.training, fold.name)
    path = run.work_folder / f"{fold.name}.json"
    if not path.exists():
        scored = yield from score(learner, current, Contestant(fold.name, judge), fold.held_out)
        write_json(path, scored, list[ScoredCase])
    return read_json(path, list[ScoredCase])


def _follow_leader(study: Study, task: Task, device: torch.device) -> None:
    """Takes this process's share of each step of the leader's run. It reports and writes nothing."""
    leaders_number = int(distributed.from_first_process(0))
    run = next(run for run in runs_of(study, task) if run.name.endswith(f"-{leaders_number:04x}"))
    config = run.config()
    learner = make_learner(task, study, device, config.options)
    fits = [fit(learner, run, config, fold.training, fold.name) for fold in _folds(config)]
    fits.append(fit(learner, run, config, config.training))
    for events in fits:
        for _ in events:
            pass


def _number_of(run: Run) -> int:
    """Returns the four hexadecimal digits that end the run's name, as the processes can share only numbers."""
    return int(run.name.rpartition("-")[2], 16)
