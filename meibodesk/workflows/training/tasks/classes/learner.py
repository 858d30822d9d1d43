"""Scoring a classifier of scans against the values of one of the lab's columns."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from torch import nn

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.formats.model_files import ModelInfo, Task, read_info
from meibodesk.formats.tables.reading import column_key
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.scan import Scan
from meibodesk.models.core.stored import Stored
from meibodesk.models.research.green.scan_classifier import ScanClassifier
from meibodesk.study.cases import Case
from meibodesk.study.exclusions import Exclusions
from meibodesk.workflows.scans.classes import scan_columns
from meibodesk.workflows.training.learner import Judgement
from meibodesk.workflows.training.tasks.common.learners import LabellingJudge, LearnerOfLabellings


class ClassLearner(LearnerOfLabellings):
    """Scores a classifier on the column that the options name.

    Where there is no model, or it learned another column, the baseline is to give the commonest class every time.
    """

    task = Task.CLASSES

    @cached_property
    def column(self) -> str:
        """The study's own name for the column of the options. Raises an error if there is no such column."""
        wanted = column_key(self.options.column or "")
        for name in self._columns:
            if column_key(name) == wanted:
                return name
        fault = f"The scans have no column '{self.options.column}'" if wanted else "Choose a column to learn"
        available = ", ".join(self._columns) or "none"
        raise MeiboDeskError(f"{fault}; they have: {available}.")

    @property
    def true_classes(self) -> dict[int, str]:
        """The column's value for each case that has one, by the case's id."""
        return self._columns[self.column]

    def name_of(self, folder: Path | None) -> str:
        return super().name_of(self._if_for_column(folder))

    def load_judge(self, folder: Path | None) -> LabellingJudge:
        folder = self._if_for_column(folder)
        if folder is not None:
            return self._judge_by(ScanClassifier.load(folder).class_of)
        commonest, _ = Counter(self.true_classes.values()).most_common(1)[0]
        return self._judge_by(lambda scan, labelling: commonest)

    def judge(self, info: ModelInfo, network: nn.Module) -> LabellingJudge:
        assert isinstance(network, Stored)
        return self._judge_by(ScanClassifier(info, network).class_of)

    @cached_property
    def _columns(self) -> dict[str, dict[int, str]]:
        with self.study.reading() as db:
            exclusions = Exclusions(db)
            all_columns = scan_columns(db)
        # The baseline learns the commonest class from these, so they must not hold the excluded.
        columns = {}
        for name, values in all_columns.items():
            if usable := {case_id: value for case_id, value in values.items() if not exclusions.withholds(case_id)}:
                columns[name] = usable
        return columns

    def _if_for_column(self, folder: Path | None) -> Path | None:
        """Returns the folder if its model learned this column, and otherwise None."""
        if folder is not None and read_info(folder).column == self.column:
            return folder
        return None

    def _judge_by(self, class_of: Callable[[Scan, Labelling], str | None]) -> LabellingJudge:
        """Returns a judge of a function that classes a scan. A class has no picture, so the output is the truth."""
        classes = sorted(set(self.true_classes.values()))

        def judge_case(case: Case, scan: Scan, truth: Labelling) -> Judgement[Labelling]:
            true_class = self.true_classes.get(case.id)
            if true_class is None:
                return Judgement(truth, [])
            given_class = class_of(scan, truth) or ""
            is_right = folded(given_class) == folded(true_class)
            return Judgement(truth, [{"class": classes.index(true_class), "right": is_right}])

        return judge_case
