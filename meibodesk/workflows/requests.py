"""What to ask of the workflows that run models. These stand apart so that the window can ask without importing torch."""

from dataclasses import dataclass
from pathlib import Path

from meibodesk.formats.model_files import Task


@dataclass(frozen=True)
class Predraw:
    """`first` is the case to start with. `redraw` also draws again the cases that nobody has touched."""

    device: str = "auto"
    model: Path | None = None
    first: int | None = None
    redraw: bool = False


@dataclass(frozen=True)
class Train:
    """`start` is a model folder; without it training starts from the current model. `resume` names a stopped run."""

    task: Task
    minutes: float = 10
    recipe: str | None = None
    start: Path | None = None
    folds: int = 1
    seed: int = 0
    device: str = "auto"
    resume: str | None = None


@dataclass(frozen=True)
class Compare:
    """Two runs, where `None` is the shipped model. `on_test` scores on the locked test set alone."""

    task: Task
    current: str | None
    candidate: str | None
    on_test: bool = False
    device: str = "auto"
