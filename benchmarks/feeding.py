"""Whether a GPU would be kept fed: `python -m benchmarks.feeding`. It needs no GPU.

Each recipe prepares its real batches for a device whose step only waits. A step should take as long as the slower of
the two sides, and not as long as both. The wait is set equal to the processor's side, where the sum would hurt most.
"""

import time
from collections.abc import Callable
from contextlib import closing
from itertools import islice

import numpy as np
import torch

from benchmarks.common import DATA, MGD1K, report, scratch_folder, scratch_study
from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.layers import Layer
from meibodesk.models.core.devices import CPU
from meibodesk.models.core.feeding import feeding_ahead
from meibodesk.models.lids.network import finder_size
from meibodesk.models.lids.training.framing import frame_for_finder, frame_for_tracer
from meibodesk.models.lids.training.recipe import NO_LID_SHARE, ON_A_GPU, LidRecipe
from meibodesk.models.trainer import Budget, Recipe, train
from meibodesk.study.folder import Study
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import RecipeOptions
from meibodesk.workflows.training.learner import make_learner
from meibodesk.workflows.training.material import gather_material
from tests.support.lab import LEAD, add_generated, finish

RECIPES = [(Task.TEETH, "adapt"), (Task.CAST, "adapt"), (Task.SKETCH, "adapt"), (Task.LIDS, "pspnet")]
WARM_UP_STEPS = 10
TIMED_STEPS = 100
LEAST_WAIT_SECONDS = 0.03  # no GPU takes a step much quicker, as Python cannot hand it the work any faster
LID_STEPS = 400  # several stockings of the shelf
MAX_RATIO = 1.15

Prepare = Callable[[np.random.Generator], object]


class Waiting(Recipe):
    """Prepares what another recipe does, and then waits in place of running its network."""

    learning_rate = 0.0
    batch_size = 1

    def __init__(self, prepare: Prepare, seconds: float) -> None:
        super().__init__()
        self.network = torch.nn.Linear(1, 1)
        self._prepare = prepare
        self._seconds = seconds

    def forward(self, rng: np.random.Generator, batch_size: int, device: torch.device) -> dict[str, torch.Tensor]:
        self._prepare(rng)
        time.sleep(self._seconds)
        return {"nothing": self.network.weight.sum()}


def seconds_a_step(prepare: Prepare, wait: float, step_count: int = TIMED_STEPS) -> float:
    with (
        scratch_folder() as folder,
        closing(train(Waiting(prepare, wait), Budget(60), 0, folder / "checkpoint", CPU)) as steps,
    ):
        times = [step.seconds for step in islice(steps, WARM_UP_STEPS, WARM_UP_STEPS + step_count + 1)]
    return (times[-1] - times[0]) / step_count


def prepared_recipe(study: Study, task: Task, name: str) -> Recipe:
    with study.reading() as db:
        cases = gather_material(db, task).cases
    preparing = make_learner(task, study, CPU, RecipeOptions()).prepare(cases, name, shipped_model(task), "new")
    while True:
        try:
            next(preparing)
        except StopIteration as end:
            return end.value[0]


def measure(title: str, prepare: Prepare, processors_side: float, step_count: int = TIMED_STEPS) -> None:
    wait = max(processors_side, LEAST_WAIT_SECONDS)
    devices_side = seconds_a_step(lambda _: None, wait)
    both = seconds_a_step(prepare, wait, step_count)
    report(f"{title}: the processor's side, ms", 1000 * processors_side)
    report(f"{title}: the device's side, ms", 1000 * devices_side)
    report(f"{title}: a step over the slower side", both / max(processors_side, devices_side), at_most=MAX_RATIO)


def measure_feed(title: str, recipe: Recipe) -> None:
    def take(rng: np.random.Generator) -> object:
        return recipe.feed.take(rng, recipe.batch_size)

    report(f"{title}: a batch on one core, ms", 1000 * seconds_a_step(take, wait=0, step_count=30))
    with feeding_ahead(recipe):
        measure(title, take, processors_side=seconds_a_step(take, wait=0))


def measure_lids(recipe: LidRecipe) -> None:
    """A GPU cuts the views of lids itself. The processor chooses and frames them, and restocks the device's shelf."""
    recipe.capacity = ON_A_GPU

    def plan(rng: np.random.Generator) -> None:
        shelf = recipe._stocked_shelf(rng, ON_A_GPU.batch_size, torch.device("meta"))  # a device that holds no data
        frame_for_finder(rng, shelf, recipe._choose(rng, shelf, ON_A_GPU.batch_size, NO_LID_SHARE), finder_size(2))
        frame_for_tracer(rng, shelf, recipe._choose(rng, shelf, ON_A_GPU.batch_size, no_lid_share=0))

    measure("lids", plan, seconds_a_step(plan, wait=0), LID_STEPS)


def main() -> None:
    with scratch_study() as study:
        masks = {layer: MGD1K / "val" / layer for layer in (Layer.EYELID, Layer.GLANDS)}
        finish(study, Import([MGD1K / "val/images"], LEAD, masks, approve=True))
        finish(study, Import(sorted(DATA.glob("jaws/train/*_U.ply"))[:2], LEAD, approve=True))
        add_generated(study, 20)
        measure_lids(prepared_recipe(study, Task.LIDS, "adapt"))
        for task, name in [*RECIPES, (Task.GHOSTS, "two-branch")]:
            measure_feed(f"{task}, {name}", prepared_recipe(study, task, name))


if __name__ == "__main__":
    main()
