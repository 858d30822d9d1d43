"""Commands that train, compare, promote and exchange models."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from meibodesk.cli import say
from meibodesk.cli.console import produce, run
from meibodesk.cli.options import Device, DeviceOption, JsonOption, ModelOption, StudyArgument, TaskOption
from meibodesk.formats.json_files import read_json
from meibodesk.formats.model_files import MAX_SEED, MIN_RING_SHARE, Sharing, Task
from meibodesk.progress import Produced
from meibodesk.study import runs, splits
from meibodesk.study.folder import Study
from meibodesk.study.people import command_user, identify
from meibodesk.workflows.importing.importer import mesh_folder_import
from meibodesk.workflows.importing.layouts import mask_folder_import
from meibodesk.workflows.jobs.requests import Classify, Compare, RecipeOptions, Score, Screen, Train
from meibodesk.workflows.training.comparison import ALL_CASES, Comparison
from meibodesk.workflows.training.recipes import recipes_for
from meibodesk.workflows.training.run_folder import (
    MAX_FOLDS,
    MAX_MINUTES,
    Run,
    export_model,
    find_run,
    import_model,
    runs_of,
)
from meibodesk.workflows.training.standing import Standing
from meibodesk.workflows.training.tasks import description_of

SHIPPED = "shipped"  # in place of a run's name: the shipped model, or the baseline of a task that has none

commands = typer.Typer()
models = typer.Typer(help="List, compare, promote and exchange a study's models.", no_args_is_help=True)
commands.add_typer(models, name="model")
RunArgument = Annotated[str, typer.Argument(help=f"A run's name or folder, or '{SHIPPED}'.")]


@commands.command()
def train(
    study: StudyArgument,
    task: TaskOption = Task.LIDS,
    recipe: Annotated[str | None, typer.Option(metavar="NAME", help="Adapt, start afresh, or a plugin's.")] = None,
    minutes: Annotated[float, typer.Option(metavar="N", help="The time for training itself.")] = 10,
    folds: Annotated[int, typer.Option(min=1, max=MAX_FOLDS, help="Also cross-validate, in this many folds.")] = 1,
    seed: Annotated[int, typer.Option(min=0, max=MAX_SEED)] = 0,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the newest stopped run.")] = False,
    masks: Annotated[
        Path | None, typer.Option(metavar="DIR", help="First import and approve this mask folder.")
    ] = None,
    images: Annotated[Path | None, typer.Option(metavar="DIR", help="The images of --masks, if elsewhere.")] = None,
    as_json: JsonOption = False,
    device: DeviceOption = Device.AUTO,
    model: ModelOption = None,
    meshes: Annotated[Path | None, typer.Option(metavar="DIR", help="First import and approve these shapes.")] = None,
    orthogonal: Annotated[bool, typer.Option("--orthogonal", help="Keep the convolutions near orthogonal.")] = False,
    ring: Annotated[Sharing | None, typer.Option(help="Draw the kernels from one ring, or one for each block.")] = None,
    ring_share: Annotated[float, typer.Option(metavar="X", help="The ring's size over the kernels'.")] = 0.5,
    eight_bit: Annotated[bool, typer.Option("--8-bit", help="Save the weights in 8 bits.")] = False,
    imagenet: Annotated[bool, typer.Option("--imagenet", help="Download ImageNet weights to start from.")] = False,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="What --task classes learns.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="End after so many steps, if time is left.")] = None,
) -> None:
    """Train a model on the approved cases and compare it with the current one. Nothing is promoted."""
    if not 0 < minutes <= MAX_MINUTES:
        raise typer.BadParameter(f"--minutes must be above 0 and at most {MAX_MINUTES}")
    if recipe:
        _check_recipe_name(task, recipe)
    if not MIN_RING_SHARE <= ring_share <= 1:
        raise typer.BadParameter(f"--ring-share must be from {MIN_RING_SHARE} to 1")

    if masks:
        mask_import = mask_folder_import(masks, images, command_user(study))
        run(study, replace(mask_import, approve=True))
    if meshes:
        mesh_recipe = _recipe_for_meshes(task)
        run(study, mesh_folder_import(meshes, command_user(study)))
        recipe = recipe or mesh_recipe

    options = RecipeOptions(
        orthogonal=orthogonal, ring=ring, ring_share=ring_share, eight_bit=eight_bit, imagenet=imagenet, column=column
    )
    request = Train(
        task=task,
        minutes=minutes,
        recipe=recipe,
        start=model,
        folds=folds,
        seed=seed,
        device=device,
        resume="" if resume else None,  # an empty name stands for the newest stopped run
        options=options,
        steps=steps,
    )
    finished = run(study, request)
    # Under torchrun, only the first process has a result.
    if isinstance(finished, Produced):
        _print_figures(Run(finished.path), as_json=as_json)


def _check_recipe_name(task: Task, name: str) -> None:
    names = [recipe.name for recipe in recipes_for(task)]
    if name not in names:
        raise typer.BadParameter(f"the recipes for {task} are: {', '.join(names)}")


def _recipe_for_meshes(task: Task) -> str:
    """Returns the name of the task's recipe that learns from meshes of any kind. Refuses a task that has none."""
    recipe_of_task: dict[Task, str] = {}
    for known_task in Task:
        for recipe in description_of(known_task).recipes:
            if recipe.for_any_mesh:
                recipe_of_task.setdefault(known_task, recipe.name)
    if task not in recipe_of_task:
        raise typer.BadParameter(f"--meshes is for --task {' or '.join(recipe_of_task)}")
    return recipe_of_task[task]


@commands.command()
def screen(
    study: StudyArgument,
    approved_too: Annotated[bool, typer.Option("--approved-too", help="Also the lids that are approved.")] = False,
) -> None:
    """List the lids that may be retouched or generated. It only advises."""
    run(study, Screen(approved_too))


@commands.command()
def classify(study: StudyArgument) -> None:
    """Put the current classifier's answer in each scan's details."""
    run(study, Classify())


@models.command("list")
def list_(study: StudyArgument) -> None:
    """Show the runs. A star marks the current one."""
    with Study.open(study) as opened, opened.reading() as db:
        for task in Task:
            current = runs.current_run(db, task)
            _print_entry(f"{SHIPPED} ({task})", is_current=current is None)
            for listed in runs_of(opened, task):
                result = listed.comparison()
                outcome = result.verdict if result else listed.state
                _print_entry(f"{listed.name}  {outcome}", is_current=listed.name == current)


@models.command()
def compare(
    study: StudyArgument,
    current: RunArgument,
    candidate: RunArgument,
    on_test: Annotated[bool, typer.Option("--on-test", help="Score on the locked test set.")] = False,
    as_json: JsonOption = False,
    device: DeviceOption = Device.AUTO,
) -> None:
    """Score two models on the same held-out cases."""
    with Study.open(study) as opened:
        current_task, current_run = _resolve_run(opened, current)
        candidate_task, candidate_run = _resolve_run(opened, candidate)
    task = current_task or candidate_task or Task.LIDS
    folder = produce(study, Compare(task, current_run, candidate_run, on_test=on_test, device=device))
    _print_figures(Run(folder), as_json=as_json)


@models.command()
def score(
    study: StudyArgument,
    task: TaskOption = Task.LIDS,
    minutes: Annotated[float, typer.Option(min=0, metavar="N", help="Score no further cases after so long.")] = 10,
    device: DeviceOption = Device.AUTO,
) -> None:
    """Score the current model on the approved cases that it has not learned from."""
    standing = read_json(produce(study, Score(task, seconds=60 * minutes, device=device)), Standing)
    for figure in description_of(task).figures:
        if values := standing.figures.get(figure.name):
            print(f"{figure.title:42}" + "   ".join(f"{subset} {value:.3f}" for subset, value in values.items()))
    for warning in standing.warnings:
        say(warning)


@models.command()
def promote(study: StudyArgument, run: RunArgument, task: TaskOption = Task.LIDS) -> None:
    """Make a run the current model."""
    with Study.open(study) as opened:
        task_of_run, name = _resolve_run(opened, run)
        runs.promote(opened, task_of_run or task, name, command_user(study))
    say(f"{name or 'The shipped model'} is current. `meibodesk predraw --redraw` draws the untouched cases again.")


@models.command()
def rollback(study: StudyArgument, task: TaskOption = Task.LIDS) -> None:
    """Go back to the model before the current one."""
    with Study.open(study) as opened:
        name = runs.roll_back(opened, task, command_user(study))
    say(f"{name or 'The shipped model'} is current again.")


@models.command("export")
def export_(study: StudyArgument, run: str, out: Annotated[Path, typer.Option(metavar="FILE.meibomodel")]) -> None:
    """Write a run's model as one file for another lab. It holds no image and no name."""
    if out.exists():
        raise typer.BadParameter(f"{out} exists; give the model a new file name")
    with Study.open(study) as opened:
        _, run_folder = find_run(opened, Path(run).name)
        export_model(run_folder, out)


@models.command("import")
def import_(study: StudyArgument, file: Path) -> None:
    """Add a model file to the study's models, without promoting it."""
    with Study.open(study) as opened:
        _, imported = import_model(opened, file, command_user(study))
    print(imported.folder)


@models.command("lock-test")
def lock_test(study: StudyArgument, unlock: Annotated[bool, typer.Option("--unlock")] = False) -> None:
    """Keep the test split out of every verdict, for publishing."""
    with Study.open(study) as opened, opened.writing() as db:
        splits.lock_test(db, identify(db), locked=not unlock)


def _resolve_run(study: Study, argument: str) -> tuple[Task | None, str | None]:
    """Returns the task and the name of the run that a `RunArgument` means. Both are None for the shipped model."""
    if argument.casefold() == SHIPPED:
        return None, None
    task, run_folder = find_run(study, Path(argument).name)
    return task, run_folder.name


def _print_entry(text: str, *, is_current: bool) -> None:
    print("*" if is_current else " ", text)


def _print_figures(finished: Run, *, as_json: bool) -> None:
    result = finished.comparison()
    assert result is not None
    if as_json:
        _print_json(result, finished.folder)
    else:
        _print_tables(result, finished.folder)


def _print_json(result: Comparison, folder: Path) -> None:
    """Prints the one object of `--json`. Scripts read it, so its keys cannot change."""
    overall = result.figures.get(ALL_CASES, [])
    summary = {
        "run": str(folder),
        "current": {change.name: change.current for change in overall},
        "candidate": {change.name: change.candidate for change in overall},
        "better": result.better,
        "verdict": result.verdict,
        "warnings": result.warnings,
    }
    print(json.dumps(summary))


def _print_tables(result: Comparison, folder: Path) -> None:
    for subset, changes in result.figures.items():
        title = f"{subset.capitalize()} {description_of(result.task).cases_noun}"
        print(f"\n{title:36}{'current':>9}{'new':>9}   95% interval of the change")
        for change in changes:
            print(f"{change.title:36}{change.current:9.3f}{change.candidate:9.3f}   {change.interval_text}")
    print(f"\n{folder}")
