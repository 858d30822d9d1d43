"""A run's folder: how the run was set up, how far it has come, and what came of it.

config.json                              the recipe, the seed and the exact revisions
log.jsonl, sample.jpg                    the losses so far, and the network's output on a held-out case
start/, work/                            the starting model, checkpoints and folds' scores, until the run ends
model.json, weights.safetensors, card.md the model, which is all that an imported run has
figures.json, cases/                     the comparison with the model that was current
"""

import json
import shutil
import tempfile
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from meibodesk import __version__
from meibodesk.errors import FileError
from meibodesk.formats.json_files import read_json
from meibodesk.formats.model_files import CARD_FILE, INFO_FILE, Task, pack_model, read_info, unpack_model
from meibodesk.study import runs
from meibodesk.study.exclusions import Exclusions
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person
from meibodesk.wording import count_of
from meibodesk.workflows.jobs.requests import RecipeOptions
from meibodesk.workflows.training.comparison import Comparison
from meibodesk.workflows.training.material import ApprovedCase

MAX_MINUTES = 7 * 24 * 60  # a week
MAX_FOLDS = 10


@dataclass(frozen=True)
class RunConfig:
    """All that is needed to carry out a run, or to resume it. This is its `config.json`."""

    task: Task
    recipe: str
    minutes: float
    # With 1, there is no cross-validation.
    folds: int
    seed: int
    # The name of the model that is adapted, or None if the run starts afresh.
    start: str | None
    # The run that the new model is judged against, or None for the shipped model or the baseline.
    current: str | None
    # The cases that the model learns from, and those that are kept from it to judge it by.
    training: list[ApprovedCase]
    held_out: list[ApprovedCase]
    warnings: list[str]
    release: str = __version__
    options: RecipeOptions = field(default_factory=RecipeOptions)
    # The run ends after so many steps, if they take less than the `minutes`.
    steps: int | None = None


@dataclass(frozen=True)
class LoggedLosses:
    """A line of the log: the mean of each loss since the line before. `fold` is empty for the final model."""

    fold: str
    step: int
    seconds: float
    losses: dict[str, float]


class RunState(StrEnum):
    """How far a run has come. The values are the words that lists of runs show."""

    RUNNING = "training"
    STOPPED = "stopped"
    FINISHED = "finished"
    IMPORTED = "imported"


class CasePicture(StrEnum):
    """The three pictures of a case that changed much: the approved work, and what each model made of it."""

    APPROVED = "approved"
    CURRENT = "current"
    NEW = "new"


@dataclass(frozen=True)
class Run:
    """One run's folder. Each property reads the disk afresh, as another process may be training."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def config_path(self) -> Path:
        return self.folder / "config.json"

    @property
    def log_path(self) -> Path:
        return self.folder / "log.jsonl"

    @property
    def figures_path(self) -> Path:
        return self.folder / "figures.json"

    @property
    def sample_path(self) -> Path:
        return self.folder / "sample.jpg"

    @property
    def start_folder(self) -> Path:
        return self.folder / "start"

    @property
    def work_folder(self) -> Path:
        return self.folder / "work"

    def picture_path(self, case_id: int, picture: CasePicture) -> Path:
        return self.folder / "cases" / f"{case_id}-{picture}.jpg"

    @property
    def lock(self) -> FileLock:
        """The lock that the training process holds. The system frees it after a crash, so no run stays busy."""
        return FileLock(self.folder / ".lock", timeout=0)

    @property
    def state(self) -> RunState:
        """The run's state, as its files and its lock show it."""
        if not self.config_path.exists():
            return RunState.IMPORTED
        if self.figures_path.exists():
            return RunState.FINISHED
        try:
            with self.lock:
                return RunState.STOPPED
        except Timeout:
            return RunState.RUNNING
        except OSError:  # the lock file cannot be made, as in a read-only folder
            return RunState.STOPPED

    def config(self) -> RunConfig:
        return read_json(self.config_path, RunConfig)

    def comparison(self) -> Comparison | None:
        """Returns the run's figures, or None if it is unfinished or imported."""
        if not self.figures_path.exists():
            return None
        return read_json(self.figures_path, Comparison)

    def append_to_log(self, entry: dict[str, Any]) -> None:
        with self.log_path.open("a", encoding="utf-8") as log:
            print(json.dumps(entry), file=log)

    def log(self) -> list[dict[str, Any]]:
        """Returns the log's entries. Each has the fields of `LoggedLosses`, or else a `notice`."""
        if not self.log_path.exists():
            return []
        entries = []
        for line in self.log_path.read_text("utf-8", "replace").splitlines():
            try:
                entries.append(json.loads(line))
            except ValueError:
                continue  # half written when the power failed
        return entries

    def logged_losses(self) -> list[LoggedLosses]:
        return [
            LoggedLosses(entry["fold"], entry["step"], entry["seconds"], entry["losses"])
            for entry in self.log()
            if "losses" in entry
        ]


def runs_of(study: Study, task: Task) -> list[Run]:
    """Returns the task's runs, the newest first. A folder with neither a config nor a card is no run."""
    candidates = [Run(folder) for folder in runs.run_folders(study, task)]
    return [run for run in candidates if run.config_path.exists() or (run.folder / CARD_FILE).exists()]


def find_run(study: Study, name: str) -> tuple[Task, Run]:
    """Returns the run of this name, and its task."""
    run = Run(study.runs_folder / name)
    for task in Task:
        if run in runs_of(study, task):
            return task, run
    raise FileError(study.folder, f"the study has no run named {name}")


def refuse_if_excluded(study: Study, run: Run, config: RunConfig) -> None:
    """Raises `FileError` if any of a run's cases has been excluded or removed since the run began.

    Going on without it would not do: the weights so far have learned from it, and the run's record names it.
    """
    with study.reading() as db:
        exclusions = Exclusions(db)
    withheld = [case for case in config.training + config.held_out if exclusions.withholds(case.case_id)]
    if not withheld:
        return
    if config.held_out[0] in withheld:
        run.sample_path.unlink(missing_ok=True)  # it shows that case
    others = f" and {count_of(len(withheld) - 1, 'other case')}" if len(withheld) > 1 else ""
    cause = f"this run cannot go on, as it uses {withheld[0].name}{others}, now excluded or removed; start a new run"
    raise FileError(run.folder, cause)


def export_model(run: Run, archive: Path) -> None:
    """Writes the run's model as one file."""
    if not (run.folder / CARD_FILE).exists():
        raise FileError(run.folder, "this run has not finished")
    pack_model(run.folder, archive)


def import_model(study: Study, archive: Path, person: Person) -> tuple[Task, Run]:
    """Adds a model file to the study as a run, which does not become current. Returns its task and the run."""
    person.must_lead("import a model")
    with tempfile.TemporaryDirectory() as scratch:
        info = unpack_model(archive, Path(scratch))
        for run in runs_of(study, info.task):
            if (run.folder / INFO_FILE).exists() and read_info(run.folder) == info:
                raise FileError(archive, f"this model is already in the study, as {run.name}")
        folder = study.runs_folder / runs.new_run_name(info.task)
        shutil.copytree(scratch, folder, copy_function=shutil.copyfile)
    return info.task, Run(folder)
