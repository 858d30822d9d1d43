"""How one model does on the lab's approved cases, with no other to compare it with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from meibodesk.formats.model_files import Task
from meibodesk.workflows.training.comparison import ScoredCase
from meibodesk.workflows.training.scores import as_columns
from meibodesk.workflows.training.tasks import description_of
from meibodesk.workflows.training.verdict import subsets_of, warnings_about


@dataclass(frozen=True)
class Standing:
    """A model's figures on `scored` of the `available` approved cases, which are those that it has not learned from."""

    task: Task
    model: str
    scored: int
    available: int
    # For each figure that is known, by its name: the values for all cases, and for the upper and the lower ones.
    figures: dict[str, dict[str, float]]
    warnings: list[str]

    @classmethod
    def of(cls, task: Task, model: str, cases: Sequence[ScoredCase], available: int) -> "Standing":
        """Takes the model's scores from the cases' `current_rows`."""
        description = description_of(task)
        cases = [case for case in cases if case.current_rows]
        figures: dict[str, dict[str, float]] = {}
        for name, subset in subsets_of(cases).items():
            scores = as_columns([row for case in subset for row in case.current_rows])
            for figure in description.figures:
                value = figure.compute(scores)
                if math.isfinite(value):
                    figures.setdefault(figure.name, {})[name] = value
        return cls(task, model, len(cases), available, figures, warnings_about(description, cases))

    def scope(self) -> str:
        """Says which cases the figures are from."""
        if not self.available:
            return "No case is approved that this model has not learned from, so there is nothing to score it on."
        if not self.scored:
            return "None of the approved cases that were tried has what this model is scored against."
        share = f"{self.scored:,} of the {self.available:,}" if self.scored < self.available else f"the {self.scored:,}"
        noun = "case" if self.available == 1 else "cases"
        return f"Scored on {share} approved {noun} whose work it did not learn from."
