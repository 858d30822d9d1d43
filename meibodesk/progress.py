"""What a long job says as it goes. Each job is a generator of these; closing it cancels the job."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """A `total` of 0 is unknown."""

    doing: str
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class Failure:
    """One file failed. The job goes on."""

    message: str


@dataclass(frozen=True)
class UnitsUnclear(Failure):
    """The scan was left out. The window asks about it, and tries again."""

    path: str
    likely: str


@dataclass(frozen=True)
class Notice:
    message: str


@dataclass(frozen=True)
class CaseChanged:
    case_id: int


@dataclass(frozen=True)
class Finished:
    """What the job made, in a line. `result` names it for programs."""

    message: str
    result: str = ""


Event = Progress | Failure | UnitsUnclear | Notice | CaseChanged | Finished
