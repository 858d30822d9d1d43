"""The part of a task that needs torch: reading its approved cases, and scoring a model on one of them."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import torch
from torch import nn

from meibodesk import __version__
from meibodesk.errors import MeiboDeskError
from meibodesk.formats.model_files import ModelInfo, Task, read_info
from meibodesk.models.core import distributed
from meibodesk.models.trainer import Recipe
from meibodesk.progress import Event
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.workflows.jobs.requests import RecipeOptions
from meibodesk.workflows.training.material import ApprovedCase
from meibodesk.workflows.training.scores import Row
from meibodesk.workflows.training.tasks import description_of

Original = TypeVar("Original")  # what was imported for a case: a picture's pixels, or a scan
Truth = TypeVar("Truth")  # a case's approved work: an annotation, or a labelling
Output = TypeVar("Output")  # what a model makes of a case

EXAMPLE_KEY_LENGTH = 24  # hexadecimal digits of a hash, in the name of a cached example


class Judgement(NamedTuple, Generic[Output]):
    """What a model made of a case, and its scores. A case that cannot be scored has no rows."""

    output: Output
    rows: list[Row]


# Runs one model on a case, and scores the result against the case's approved work.
Judge = Callable[[Case, Original, Truth], Judgement[Output]]

# A recipe's builder yields progress. It returns what to train by, and what to save the trained network with.
Preparing = Generator[Event, None, tuple[Recipe, ModelInfo]]


@dataclass(frozen=True)
class Inputs:
    """What a recipe's builder is given. `start` is the starting model's folder, or None if the task has no model."""

    cases: Sequence[ApprovedCase]
    start: Path | None
    model_name: str
    # Where the run keeps its checkpoint, which exists if the run is being resumed.
    checkpoint: Path | None = None


class NotAdaptableError(MeiboDeskError):
    """A recipe that adapts was given a green or a published model to start from."""

    def __init__(self, start: ModelInfo) -> None:
        super().__init__(
            f"{start.name} is not of MeiboDesk's own design, so it cannot be adapted. Start from another, or afresh."
        )


@dataclass
class Learner(ABC, Generic[Original, Truth, Output]):
    """One task's access to a study, for the length of a training run or a comparison."""

    task: ClassVar[Task]

    study: Study
    device: torch.device
    options: RecipeOptions = field(default_factory=RecipeOptions)

    @abstractmethod
    def load(self, approved: ApprovedCase) -> tuple[Case, Truth]:
        """Returns the case, and its work at the approved revisions."""

    @abstractmethod
    def original(self, case: Case) -> Original:
        """Returns the case's pixels, or its scan."""

    @abstractmethod
    def side_of(self, case: Case, truth: Truth) -> str | None:
        """Returns "upper" or "lower", for the lid or the jaw, or None if that is unknown."""

    @abstractmethod
    def began_as(self, model_name: str, approved: ApprovedCase, truth: Truth) -> bool:
        """Returns whether the approved work began as that model's own output, which would flatter the model."""

    @abstractmethod
    def load_judge(self, folder: Path | None) -> Judge[Original, Truth, Output]:
        """Returns a judge of the model in a folder or, for None, of the task's baseline."""

    @abstractmethod
    def judge(self, info: ModelInfo, network: nn.Module) -> Judge[Original, Truth, Output]:
        """Returns a judge of a network in memory, which may still be training."""

    @abstractmethod
    def picture(self, original: Original, shown: Output | Truth, truth: Truth) -> bytes:
        """Returns a JPEG of a model's output or of the truth, framed by the truth so that the pictures line up."""

    def prepare(
        self,
        cases: Sequence[ApprovedCase],
        recipe_name: str,
        start: Path | None,
        model_name: str,
        checkpoint: Path | None = None,
    ) -> Preparing:
        """Runs the builder of one of the task's own recipes."""
        builder = description_of(self.task).recipe(recipe_name).builder
        recipe, info = yield from builder(self, Inputs(cases, start, model_name, checkpoint))
        # Several processes could not halve a batch that is too large for their cards.
        if self.device.type == "cuda" and recipe.gpu_batch_size and distributed.world_size() == 1:
            recipe.batch_size = recipe.gpu_batch_size
        return recipe, info

    def name_of(self, folder: Path | None) -> str:
        """Returns the name of what `load_judge` judges for this folder."""
        if folder is not None:
            return read_info(folder).name
        baseline = description_of(self.task).baseline
        assert baseline is not None
        return baseline.name

    def example_path(self, approved: ApprovedCase) -> Path:
        """Returns where a case's example is cached. It outlasts the run, so the next prepares only what has changed."""
        revisions = str(sorted(approved.revisions.items()))
        key = hashlib.sha256(revisions.encode()).hexdigest()[:EXAMPLE_KEY_LENGTH]
        return self.study.cache_path(f"examples-{__version__}", f"{self.task}-{key}.npy")


# For the code that serves every task. It only hands a learner's values back to the same learner.
AnyLearner = Learner[Any, Any, Any]
AnyJudge = Judge[Any, Any, Any]


def make_learner(task: Task, study: Study, device: torch.device, options: RecipeOptions) -> AnyLearner:
    """Imports the learner that the task's description names, and returns an instance of it."""
    learner: AnyLearner = description_of(task).learner(study, device, options)
    return learner
