"""From two models' scores to their figures, and to a verdict in plain words on whether the new one is better."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meibodesk.arrays import Array
from meibodesk.formats.model_files import Task
from meibodesk.stats.bootstrap import bootstrap_interval, count_independent_estimates
from meibodesk.study.splits import MIN_HELD_OUT_SUBJECTS
from meibodesk.wording import count_of
from meibodesk.workflows.training.comparison import ALL_CASES, SIDES, CaseChange, Change, Comparison, ScoredCase
from meibodesk.workflows.training.description import ConfusionCounts, Figure, RocPoints, TaskDescription
from meibodesk.workflows.training.scores import Scores, as_columns, known_mean
from meibodesk.workflows.training.tasks import description_of

MAX_CASES_SHOWN = 3  # of the most improved, and of the most worsened


class PairedScores(NamedTuple):
    """Both models' scores on the same rows."""

    current: Scores
    candidate: Scores


def compare(task: Task, names: tuple[str, str], cases: Sequence[ScoredCase], warnings: Sequence[str]) -> Comparison:
    """Returns the comparison of the current model and the candidate, whose `names` are given in that order."""
    description = description_of(task)
    current_name, candidate_name = names
    cases = [case for case in cases if case.current_rows]
    subjects = len({case.group for case in cases})
    figures = _changes_by_subset(description, cases)
    better, verdict = _verdict(description, figures, subjects)

    best_first = [_case_change(case, description.ranked_by) for case in cases]
    best_first.sort(key=lambda case: case.current - case.candidate)
    worst_first = best_first[::-1]
    return Comparison(
        task=task,
        current=current_name,
        candidate=candidate_name,
        cases=len(cases),
        subjects=subjects,
        figures=figures,
        better=better,
        verdict=verdict,
        warnings=[*warnings, *warnings_about(description, cases)],
        improved=[case for case in best_first[:MAX_CASES_SHOWN] if case.candidate > case.current],
        worsened=[case for case in worst_first[:MAX_CASES_SHOWN] if case.candidate < case.current],
        confusion=_confusion_tables(description, cases),
        roc=_roc_curves(description, cases),
    )


def _paired_scores(cases: Sequence[ScoredCase]) -> PairedScores:
    current = [row for case in cases for row in case.current_rows]
    candidate = [row for case in cases for row in case.candidate_rows]
    return PairedScores(as_columns(current), as_columns(candidate))


def subsets_of(cases: Sequence[ScoredCase]) -> dict[str, Sequence[ScoredCase]]:
    """Returns all the cases, the upper ones and the lower ones, wherever there are any."""
    subsets = {ALL_CASES: cases}
    for side in SIDES:
        subsets[side] = [case for case in cases if case.side == side]
    return {name: subset for name, subset in subsets.items() if subset}


def _changes_by_subset(description: TaskDescription, cases: Sequence[ScoredCase]) -> dict[str, list[Change]]:
    return {name: _changes(description.figures, subset) for name, subset in subsets_of(cases).items()}


def _changes(figures: Sequence[Figure], cases: Sequence[ScoredCase]) -> list[Change]:
    """Returns the change in each figure that is known for both models."""
    scores = _paired_scores(cases)
    group_of_row = [case.group for case in cases for _ in case.current_rows]
    changes = [_change(figure, scores, group_of_row) for figure in figures]
    return [change for change in changes if change is not None]


def _change(figure: Figure, scores: PairedScores, group_of_row: list[str]) -> Change | None:
    """Returns one figure for both models, with a bootstrap interval over subjects, or None if it is unknown."""
    current = figure.compute(scores.current)
    candidate = figure.compute(scores.candidate)
    if not np.isfinite([current, candidate]).all():
        return None

    def difference(rows: Array) -> float:
        return figure.compute(_select(scores.candidate, rows)) - figure.compute(_select(scores.current, rows))

    # A figure may be known for only a few of the subjects, as sensitivity is for those who have ghosts.
    estimates = count_independent_estimates(difference, group_of_row)
    bounds = bootstrap_interval(difference, group_of_row) if estimates > 1 else None
    excludes_zero = bounds is not None and bounds[0] * bounds[1] > 0
    enough_subjects = estimates >= MIN_HELD_OUT_SUBJECTS
    clear = excludes_zero and enough_subjects and abs(candidate - current) >= figure.margin
    improved = candidate < current if figure.lower_is_better else candidate > current
    return Change(
        figure.name, figure.title, current, candidate, bounds, gain=clear and improved, loss=clear and not improved
    )


def _select(scores: Scores, rows: Array) -> Scores:
    return {name: column[rows] for name, column in scores.items()}


def _verdict(description: TaskDescription, figures: dict[str, list[Change]], subjects: int) -> tuple[bool, str]:
    """Returns whether the candidate is better, and the words that say why or why not."""
    overall = {change.name: change for change in figures.get(ALL_CASES, [])}
    main = overall.get(description.figures[0].name)
    if main is None or subjects < MIN_HELD_OUT_SUBJECTS:
        return False, "There is too little held-out work to judge by. Keep the current model."

    held_out = count_of(subjects, "held-out subject")
    summary = f"{main.title} went from {main.current:.3f} to {main.candidate:.3f} on {held_out}"
    if main.loss:
        return False, f"The new model is worse. {summary}. Keep the current model."

    for figure in description.figures:
        change = overall.get(figure.name)
        if change is not None and change.candidate < figure.floor:
            return False, (
                f"The new model is not to be trusted. {change.title} is only {change.candidate:.3f}, which guessing "
                "can reach. Check that the approved work belongs to its images or scans, and keep the current model."
            )

    losses = _clear_losses(description, figures)
    if losses:
        return False, f"The new model is not better all round. {summary}, but it clearly loses on: {'; '.join(losses)}."
    if main.gain:
        return True, f"The new model is better. {summary}, and it loses clearly on nothing else."
    return False, f"No clear difference. {summary}, which is too little or could be chance. Keep the current model."


def _clear_losses(description: TaskDescription, figures: dict[str, list[Change]]) -> list[str]:
    """Returns the titles of the figures that clearly fell over all cases or, if none did, on one side."""
    overall = [change.title for change in figures[ALL_CASES] if change.loss]
    if overall:
        return overall
    on_one_side = []
    for side in SIDES:
        for change in figures.get(side, []):
            if change.loss:
                on_one_side.append(f"{change.title} on {side} {description.cases_noun}")
    return on_one_side


def _case_change(case: ScoredCase, column: str) -> CaseChange:
    scores = _paired_scores([case])
    return CaseChange(case.case_id, case.name, known_mean(scores.current[column]), known_mean(scores.candidate[column]))


def warnings_about(description: TaskDescription, cases: Sequence[ScoredCase]) -> list[str]:
    """Returns what the scored cases give reason to warn of."""
    warnings = []
    flattering = sum(case.began_as_current for case in cases)
    if flattering:
        warnings.append(
            f"In {flattering} of {count_of(len(cases), 'case')}, the approved work began as the current model's "
            "own drawing, which flatters it."
        )
    if cases and description.warnings:
        warnings += description.warnings(_paired_scores(cases).current)
    return warnings


def _confusion_tables(description: TaskDescription, cases: Sequence[ScoredCase]) -> list[ConfusionCounts]:
    if not cases or description.confusion is None:
        return []
    tables = [description.confusion.count(scores) for scores in _paired_scores(cases)]
    return [table for table in tables if table is not None]


def _roc_curves(description: TaskDescription, cases: Sequence[ScoredCase]) -> list[RocPoints]:
    if not cases or description.roc is None:
        return []
    return [description.roc.points(scores) for scores in _paired_scores(cases)]
