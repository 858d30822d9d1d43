"""Where each of a study's models came from, in a sentence."""

from meibodesk.errors import FileError
from meibodesk.formats.model_files import Task, read_info, shipped_model
from meibodesk.study.runs import day_of_run
from meibodesk.workflows.training.material import tally
from meibodesk.workflows.training.run_folder import Run, RunState
from meibodesk.workflows.training.tasks import description_of


def origin_of(task: Task, run: Run | None) -> str:
    """Describes a run's model or, for None, the shipped one or the task's baseline."""
    if run is None:
        shipped = shipped_model(task)
        if shipped is None:
            return "A fixed rule, which has learned nothing. No model ships for this task."
        data = description_of(task).shipped_data
        return f"It came with MeiboDesk as {read_info(shipped).name}, and learned from {data}."

    try:
        return _origin_of_run(run)
    except FileError as error:
        return f"Its folder is damaged. {error}"


def _origin_of_run(run: Run) -> str:
    day = day_of_run(run.name)
    when = f" on {day}" if day else ""
    name = read_info(run.folder).name
    if run.state is RunState.IMPORTED:
        return f"Imported{when} from a file, in which it is called {name}."
    config = run.config()
    start = f"from {config.start}" if config.start else "afresh"
    return f"Trained here{when}, {start}, on {tally(config.training)}, by the recipe {config.recipe}."
