"""The recipes that a task can be trained by."""

from meibodesk.formats.model_files import Task
from meibodesk.plugins import TrainingRecipe
from meibodesk.workflows.registry import registry


def recipes_for(task: Task) -> list[TrainingRecipe]:
    return [recipe for recipe in registry().offers(TrainingRecipe) if recipe.task == task]


def find_recipe(task: Task, name: str | None) -> TrainingRecipe:
    return registry().find(TrainingRecipe, name, among=recipes_for(task))


def base_of(recipe: TrainingRecipe) -> str:
    """What the task's learner is to prepare."""
    return recipe.based_on or find_recipe(Task(recipe.task), None).name
