"""The values that describe a trainable task and its recipes.

Nearly every process reads the descriptions, as the registry of plugins lists their recipes. The window must not import
torch, and `analyze` must not import the database. So a description names the code that needs either with `Lazy`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from meibodesk.formats.model_files import ModelInfo
from meibodesk.layers import Layer
from meibodesk.lazy import Lazy
from meibodesk.study.terms import Kind
from meibodesk.workflows.training.scores import Scores

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from meibodesk.jaws.labelling import Labelling
    from meibodesk.workflows.jobs.requests import Request
    from meibodesk.workflows.training.material import ApprovedCase

ConfusionCounts = list[list[int]]  # a row for each true class, and a column for each given class
RocPoints = tuple[list[float], list[float]]  # the rates of false positives, and of true positives


class Option(StrEnum):
    """A choice that a recipe may take. Each value is the name of a field of `requests.Options`."""

    ORTHOGONAL = "orthogonal"
    RING = "ring"
    EIGHT_BIT = "eight_bit"
    IMAGENET = "imagenet"
    COLUMN = "column"


# When each option helps and what it measured, for the Train page. docs/figures.md has the methods.
OPTION_NOTES = {
    Option.ORTHOGONAL: "Meant for few cases, but on 20 and 100 lids it gained nothing. It is slower.",
    Option.RING: "Halves the model's file, but not its time. On 100 lids it cost 0.001 of gland IoU.",
    Option.EIGHT_BIT: "For sending a model by mail: a quarter of the size, for 0.001 of gland IoU.",
    Option.IMAGENET: "Use it unless this computer is offline. The weights are downloaded from Hugging Face.",
}

# The options for a network of convolutions. A ring replaces every kernel, so only a new network can have one.
CONVOLUTION_OPTIONS = frozenset({Option.ORTHOGONAL, Option.EIGHT_BIT})
NEW_CONVOLUTION_OPTIONS = CONVOLUTION_OPTIONS | {Option.RING}


@dataclass(frozen=True)
class Needs:
    """How many training cases, and how many minutes on a processor, a recipe needs to beat the task's default."""

    cases: int
    minutes: float


@dataclass(frozen=True)
class RecipeDescription:
    """One way to train a task's model, as `train --recipe` and the Train page offer it."""

    # Run folders store the name, and plugins base their recipes on it, so it cannot change.
    name: str
    title: str
    # A generator function of the task's learner and a `learner.Inputs`. It yields progress, and returns the
    # `trainer.Recipe` to train by and the `ModelInfo` to save the network with.
    builder: Lazy
    options: frozenset[Option] = frozenset()
    # Whether it goes on from the starting model's weights, which the card then credits.
    adapts: bool = False
    # Whether its model holds a copy of the starting model's networks, though it does not train them further.
    borrows: bool = False
    # False for green learning, which is fitted in one pass whatever the time given.
    timed: bool = True
    # Whether it learns from meshes that are no jaws, such as those of `train --meshes`.
    for_any_mesh: bool = False
    # When it helps and what it measured, for the Train page. docs/figures.md has the methods.
    note: str = ""
    # The Train page chooses it by itself for a lab that has so much. With None, it never does.
    chosen_with: Needs | None = None


@dataclass(frozen=True)
class Figure:
    """One number by which two models are compared. `compute` gives NaN where the scores cannot tell."""

    name: str
    title: str
    compute: Callable[[Scores], float]
    # A change smaller than this matters to nobody, however certain it is.
    margin: float
    lower_is_better: bool = False
    # What guessing can reach, as when a model learns from the masks of other cases. Below it no model is trusted.
    floor: float = -math.inf


@dataclass(frozen=True)
class ConfusionTable:
    """A table of true against given classes, shown for each model. `count` gives None where no class is known."""

    title: str
    count: Callable[[Scores], ConfusionCounts | None]


@dataclass(frozen=True)
class RocChart:
    """A chart with the ROC curve of each model."""

    x_title: str
    y_title: str
    points: Callable[[Scores], RocPoints]


@dataclass(frozen=True)
class Baseline:
    """What does a task's job while no model is current. `title` is for lists, and `name` for figures and cards."""

    title: str
    name: str


@dataclass(frozen=True)
class OfferedJob:
    """A job that the window offers, with a question and a button, once another model has become current."""

    question: str
    button: str
    request: Request


@dataclass(frozen=True)
class TaskDescription:
    """Everything that the trainer, the verdict, the card and the Train page need to know about one task."""

    title: str
    # The task learns from the cases of this kind that have any of these layers approved.
    kind: Kind
    layers: tuple[Layer, ...]
    # The task's subclass of `learner.Learner`.
    learner: Lazy
    # The first recipe is the default.
    recipes: tuple[RecipeDescription, ...]
    # The first figure is the main one, on which the verdict turns.
    figures: tuple[Figure, ...]
    # The column of scores by which a case counts as improved or worsened. Higher is better.
    ranked_by: str

    # The title of that column.
    ranked_by_title: str = "Score"
    # Whether a model makes anything that a picture can show, as a classifier does not.
    draws: bool = True
    sample_title: str = "What it draws on a held-out case"
    # What the shipped model learned from, where one ships.
    shipped_data: str = ""
    # Gives words on why a scan with these approved labels is of no use to the task, or None if it is of use.
    obstacle: Callable[[Labelling], str | None] | None = None
    # Whether it learns from reconstructions whose shape a person has corrected. No task is judged on any.
    learns_from_reconstructions: bool = False
    # Needed where no model ships.
    baseline: Baseline | None = None
    confusion: ConfusionTable | None = None
    roc: RocChart | None = None
    # Gives warnings to go with the verdict, from the current model's scores.
    warnings: Callable[[Scores], list[str]] | None = None
    # Gives a sentence about a trained model, for the top of its card.
    card_remark: Callable[[ModelInfo], str] | None = None
    # Says what these training cases lack, besides their number, or gives None. It must be quick, and may miss a lack.
    lack: Callable[[Connection, Sequence[ApprovedCase]], str | None] | None = None
    # Gives the columns to choose from, for recipes that take `Option.COLUMN`.
    columns: Callable[[Connection], Iterable[str]] | None = None
    # Gives the job to offer, if any, after a promotion or a rollback. The text is the title of the current model.
    follow_up: Callable[[Connection, str], OfferedJob | None] | None = None

    @property
    def cases_noun(self) -> str:
        """The plural by which titles and verdicts name the task's cases."""
        return "jaws" if self.kind is Kind.SCAN else "lids"

    def recipe(self, name: str) -> RecipeDescription:
        """Returns the recipe of this name. Raises a `KeyError` if the task has none."""
        return {recipe.name: recipe for recipe in self.recipes}[name]
