"""The result of scoring two models on the same held-out cases. Run folders store these values, field by field."""

from dataclasses import dataclass, field

from meibodesk.formats.model_files import Task
from meibodesk.workflows.training.description import ConfusionCounts, RocPoints
from meibodesk.workflows.training.scores import Row

# The subsets of the cases for which figures are given.
ALL_CASES = "all"
SIDES = ("upper", "lower")


@dataclass(frozen=True)
class ScoredCase:
    """The scores of both models on one case."""

    case_id: int
    name: str
    # Cases of one group share a subject or a picture.
    group: str
    # One of SIDES, for the lid or the jaw, or None if that is unknown.
    side: str | None
    # Whether the approved work began as the current model's own output.
    began_as_current: bool
    # The current model's rows, and the candidate's: one for the case, or one for each of its glands.
    rows: tuple[list[Row], list[Row]]

    @property
    def current_rows(self) -> list[Row]:
        return self.rows[0]

    @property
    def candidate_rows(self) -> list[Row]:
        return self.rows[1]


@dataclass(frozen=True)
class Change:
    """One figure for both models. `gain` or `loss` is set only for a change that is certain, and large enough."""

    name: str
    title: str
    current: float
    candidate: float
    # The paired 95% interval of candidate minus current, or None if there are too few subjects for one.
    interval: tuple[float, float] | None
    gain: bool
    loss: bool

    @property
    def interval_text(self) -> str:
        if self.interval is None:
            return ""
        low, high = self.interval
        return f"{low:+z.3f} to {high:+z.3f}"


@dataclass(frozen=True)
class CaseChange:
    """Both models' mean score on one case, in the column by which the task ranks its cases."""

    case_id: int
    name: str
    current: float
    candidate: float


@dataclass(frozen=True)
class Comparison:
    """The figures of two models, and the verdict on the candidate. This is a run's `figures.json`."""

    task: Task
    # The names of the two models.
    current: str
    candidate: str
    # How many cases and subjects were scored.
    cases: int
    subjects: int
    # For ALL_CASES, and for each of SIDES that has cases.
    figures: dict[str, list[Change]]
    better: bool
    verdict: str
    warnings: list[str]
    # The cases that changed most from the current model to the candidate, for better and for worse.
    improved: list[CaseChange]
    worsened: list[CaseChange]
    # The current model's and then the candidate's, for a task that has them.
    confusion: list[ConfusionCounts] = field(default_factory=list)
    roc: list[RocPoints] = field(default_factory=list)
