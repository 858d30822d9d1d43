"""Fitting one network for a run: building its recipe, stepping the trainer, and logging how it goes."""

import math
import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from statistics import fmean

import torch

from meibodesk.files import write_whole
from meibodesk.models.core import distributed
from meibodesk.models.core.weights import save_network
from meibodesk.models.trainer import Budget, GreenRecipe, Recipe, Step, train
from meibodesk.plugins import TrainingRecipe
from meibodesk.progress import Event, Notice, Progress, TimedProgress
from meibodesk.workflows.plugins.registry import registry
from meibodesk.workflows.training.learner import AnyJudge, AnyLearner
from meibodesk.workflows.training.material import ApprovedCase
from meibodesk.workflows.training.options import apply_options
from meibodesk.workflows.training.recipes import base_of, find_recipe
from meibodesk.workflows.training.run_folder import LoggedLosses, Run, RunConfig, refuse_if_excluded
from meibodesk.workflows.training.tasks import description_of

LOG_INTERVAL_SECONDS = 2
MIN_SAMPLE_INTERVAL_SECONDS = 20
MAX_SAMPLES = 60  # in one fit
MAX_SAMPLING_SHARE = 0.03  # of the time for training, from which drawing them takes


def is_leader() -> bool:
    """Returns whether this process writes the run's files: it trains alone, or is the first of `torchrun`'s."""
    return distributed.rank() == 0


def fit(
    learner: AnyLearner, run: Run, config: RunConfig, cases: Sequence[ApprovedCase], fold: str = ""
) -> Generator[Event, None, AnyJudge]:
    """Trains a network on the cases, from its checkpoint if there is one, and returns a judge of it.

    `fold` names a fold of cross-validation. Without one, the network is the run's final model, and is saved.
    """
    offer = find_recipe(config.task, config.recipe)
    start = run.start_folder if run.start_folder.exists() else None
    checkpoint = run.work_folder / f"{fold or 'model'}.safetensors"
    torch.manual_seed(config.seed)

    # The other processes wait here while the leader prepares the examples, and then find them in the cache.
    if not is_leader():
        distributed.from_first_process(0)
    refuse_if_excluded(learner.study, run, config)
    prepared, info = yield from learner.prepare(cases, base_of(offer).name, start, run.name, checkpoint)
    recipe = _apply_offer(offer, prepared)
    info = apply_options(recipe, info, config.options, config.seed)
    yield Progress("Fitting" if isinstance(recipe, GreenRecipe) else "Starting")
    if is_leader():
        distributed.from_first_process(0)

    log = _StepLog(run, fold, recipe.batch_size)
    budget = Budget(config.minutes, config.steps)
    budget_seconds = round(60 * config.minutes)
    sample_interval = max(MIN_SAMPLE_INTERVAL_SECONDS, budget_seconds / MAX_SAMPLES)
    next_sample_at = -math.inf
    steps = train(recipe, budget, config.seed, checkpoint, learner.device)
    # Closing the steps saves the checkpoint, which is how a run that is stopped keeps its place.
    with closing(_as_plugin_call(offer, steps)) as guarded_steps:
        for step in guarded_steps:
            if not is_leader():
                continue
            yield from log.note_batch_size(step)
            if (now := time.monotonic()) > next_sample_at:
                refuse_if_excluded(learner.study, run, config)
                if description_of(config.task).draws:
                    _write_sample(learner, learner.judge(info, recipe.network), config.held_out[0], run)
                next_sample_at = now + max(sample_interval, (time.monotonic() - now) / MAX_SAMPLING_SHARE)
            progress = budget.share_spent(step.seconds, step.number)
            log.add_losses(step, is_last=progress == 1)
            yield TimedProgress(f"Training {fold}".strip(), int(progress * budget_seconds), budget_seconds)

    refuse_if_excluded(learner.study, run, config)
    if is_leader() and not fold:
        save_network(run.folder, info, recipe.network)
    return learner.judge(info, recipe.network)


class _StepLog:
    """Writes a run's log as the steps come in."""

    def __init__(self, run: Run, fold: str, batch_size: int) -> None:
        self._run = run
        self._fold = fold
        self._batch_size = batch_size
        self._unlogged_losses: dict[str, list[float]] = defaultdict(list)
        self._logged_at_seconds = 0.0

    def note_batch_size(self, step: Step) -> Iterator[Notice]:
        """Logs and yields a notice if the trainer has had to make its batches smaller."""
        if step.batch_size != self._batch_size:
            self._batch_size = step.batch_size
            message = f"Memory ran out, so the batch size is now {step.batch_size}."
            self._run.append_to_log({"notice": message})
            yield Notice(message)

    def add_losses(self, step: Step, is_last: bool) -> None:
        """Collects the step's losses, and logs their means at the first step, at intervals, and at the last."""
        for name, loss in step.losses.items():
            self._unlogged_losses[name].append(loss)
        if step.number == 1 or is_last or step.seconds - self._logged_at_seconds >= LOG_INTERVAL_SECONDS:
            means = {name: round(fmean(values), 4) for name, values in self._unlogged_losses.items()}
            entry = LoggedLosses(self._fold, step.number, round(step.seconds, 1), means)
            self._run.append_to_log(asdict(entry))
            self._logged_at_seconds = step.seconds
            self._unlogged_losses.clear()


def _apply_offer(offer: TrainingRecipe, prepared: Recipe) -> Recipe:
    """Returns what a plugin's `build` makes of the prepared recipe. A built-in offer returns it as it is.

    The network must stay MeiboDesk's own, so that the model opens where the plugin is not installed.
    """
    network = prepared.network
    shapes = _tensor_shapes(network)
    with registry().calling(offer):
        recipe = offer.build(prepared)
        if not isinstance(recipe, Recipe) or recipe.network is not network or _tensor_shapes(network) != shapes:
            raise ValueError("`build` must return a Recipe for the network that it was given, with the same layers")
    return recipe


def _tensor_shapes(network: torch.nn.Module) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in network.state_dict().items()}


def _as_plugin_call(offer: TrainingRecipe, steps: Iterator[Step]) -> Generator[Step, None, None]:
    """Yields the steps. An error within a step is reported as the fault of the plugin that offers the recipe."""
    with registry().calling(offer):
        yield from steps


def _write_sample(learner: AnyLearner, judge: AnyJudge, approved: ApprovedCase, run: Run) -> None:
    """Writes a picture of what the network makes of one case so far, for the Train page to show."""
    case, truth = learner.load(approved)
    original = learner.original(case)
    output = judge(case, original, truth).output
    write_whole(run.sample_path, learner.picture(original, output, truth))
