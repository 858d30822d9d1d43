"""What the Train page decides for a lab lead: the recipe, whether a run can start, and whether one is worthwhile."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from meibodesk.errors import FileError
from meibodesk.formats.model_files import Task
from meibodesk.jaws.numbering import Jaw
from meibodesk.layers import Layer
from meibodesk.study import revisions
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.training.description import RecipeDescription
from meibodesk.workflows.training.material import ApprovedCase, Material, tally
from meibodesk.workflows.training.run_folder import Run, RunState
from meibodesk.workflows.training.tasks import description_of

NVIDIA_SPEED_UP = 10  # over two cores, in examples a minute; an estimate, as no card has been measured
MIN_JAWS_OF_EACH_KIND = 20
# Retraining is worthwhile once the cases that no finished run has used are so many, and such a share of the others.
MIN_NEW_CASES = 25
MIN_NEW_SHARE = 0.25


@dataclass(frozen=True)
class Hardware:
    """Where a run would train. `title` is empty while no worker has said."""

    title: str
    is_nvidia: bool


def cases_for_full_speed(db: Connection, task: Task, material: Material) -> int:
    """Returns the count of training cases, or 0 if they are jaws nearly all of one kind.

    A model that learned from those at full speed would forget the other kind, and no held-out case would show it.
    """
    cases = material.training
    if description_of(task).kind is not Kind.SCAN:
        return len(cases)
    jaws: Counter[Jaw | None] = Counter()
    for case in cases:
        jaws[revisions.labelling_at(db, case.revisions[Layer.TEETH]).jaw] += 1
        if min(jaws[jaw] for jaw in Jaw) >= MIN_JAWS_OF_EACH_KIND:
            return len(cases)
    return 0


def choose_recipe(task: Task, case_count: int, minutes: float, hardware: Hardware) -> RecipeDescription:
    """Returns the task's default recipe, unless the lab has the cases and the time for one that learns more."""
    default, *others = description_of(task).recipes
    processor_minutes = minutes * (NVIDIA_SPEED_UP if hardware.is_nvidia else 1)
    for recipe in others:
        needs = recipe.chosen_with
        if needs and case_count >= needs.cases and processor_minutes >= needs.minutes:
            return recipe
    return default


def describe_run(recipe: RecipeDescription, start: str, material: Material, minutes: float, hardware: Hardware) -> str:
    """Says what a run will do. `start` names the model that it would go on from, or is empty if there is none."""
    origin = f"train {start} further" if recipe.adapts and start else "train a new model"
    if not recipe.timed:
        effort = "in one pass"
    elif hardware.title:
        effort = f"for {_in_words(minutes)} on {hardware.title}"
    else:
        effort = f"for {_in_words(minutes)}"
    return (
        f"It will {origin} on {tally(material.training)}, {effort}, "
        f"and then judge it on {count_of(len(material.held_out), 'other case')}."
    )


def what_is_missing(db: Connection, task: Task, material: Material) -> str | None:
    """Returns why the approved work is too little to train on, or None if it seems enough."""
    lack = description_of(task).lack
    return material.refusal() or (lack(db, material.training) if lack else None)


def reason_to_retrain(material: Material, runs: Sequence[Run]) -> str | None:
    """Says how much approved work is new since the latest finished run, if that is enough. The newest run is first."""
    latest = next((run for run in runs if run.state is RunState.FINISHED), None)
    used = []
    if latest is not None:
        try:
            config = latest.config()
        except FileError:  # the list of where each model came from names the damage
            return None
        used = config.training + config.held_out
    used_versions = set(map(_version_of, used))
    new_count = sum(_version_of(case) not in used_versions for case in material.training + material.held_out)
    if new_count < max(MIN_NEW_CASES, MIN_NEW_SHARE * len(used)):
        return None
    if latest is None:
        return f"Training is worth a try: {new_count:,} cases are approved, and no model has been trained on them."
    return f"Retraining is worthwhile: {new_count:,} cases have been approved or corrected since the last run."


def _version_of(case: ApprovedCase) -> tuple[int, frozenset[str]]:
    return case.case_id, frozenset(case.revisions.values())


def _in_words(minutes: float) -> str:
    return "1 minute" if minutes == 1 else f"{minutes:g} minutes"
