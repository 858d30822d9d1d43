"""The events by which a long job reports. Each job is a generator of these, and closing it cancels the job.

An event's text is for people alone. Programs go by its type and its other fields.
"""

from dataclasses import dataclass
from datetime import date
from pathlib import Path


@dataclass(frozen=True)
class Progress:
    """What the job is doing, and how far it has come. A `total` of 0 is unknown."""

    doing: str
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class TimedProgress(Progress):
    """The progress of work that runs for a set time, such as training. `done` and `total` are seconds."""


@dataclass(frozen=True)
class Failure:
    """Something failed. Where it was one file of many, the job goes on."""

    message: str


@dataclass(frozen=True)
class UnitsUnclear(Failure):
    """A scan was left out, as its units could not be told. The window asks for them, and imports it again."""

    path: str
    likely: str  # the units that the scan's size suggests


@dataclass(frozen=True)
class WouldReplaceWork(Failure):
    """Outlines or labels were left out, as their case has a person's. The window offers them as a new version."""

    case_name: str


@dataclass(frozen=True)
class UnexpectedError(Failure):
    """A fault of MeiboDesk's own. `details` is the part of the message that says where it was logged."""

    details: str


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, and that is no failure."""

    message: str


@dataclass(frozen=True)
class PluginFault(Notice):
    """A plugin was skipped or went wrong, and the job goes on without it."""


@dataclass(frozen=True)
class DeviceInUse:
    """The device that the job's models run on, in the user's words. `warning` says why it is not the one wanted."""

    title: str
    warning: str = ""


@dataclass(frozen=True)
class CaseChanged:
    """The job stored something for a case, so views of that case are out of date."""

    case_id: int


@dataclass(frozen=True)
class Finished:
    """The last event of a job that ran to its end. `message` says in a line what it did."""

    message: str


@dataclass(frozen=True)
class Produced(Finished):
    """The end of a job that made a file or a folder for its caller to read."""

    path: Path


@dataclass(frozen=True)
class Imported(Finished):
    """The end of an import. `first_case_id` is the first case that it added or changed, if there is one."""

    first_case_id: int | None


@dataclass(frozen=True)
class VisitAdded(Finished):
    """The end of adding a visit. `subject` is its code as the study spells it."""

    subject: str
    day: date


@dataclass(frozen=True)
class Erased(Finished):
    """The end of an erasure. `report` has a paragraph for each thing that people may still have to see to."""

    report: list[str]


Event = (
    Progress
    | TimedProgress
    | Failure
    | UnitsUnclear
    | WouldReplaceWork
    | UnexpectedError
    | Notice
    | PluginFault
    | DeviceInUse
    | CaseChanged
    | Finished
    | Produced
    | Imported
    | VisitAdded
    | Erased
)
