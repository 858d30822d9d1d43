"""A study's plain words and values, which can be used without the half second that importing its database takes."""

import getpass
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import date, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from meibodesk.errors import MeiboDeskError
from meibodesk.layers import Layer
from meibodesk.lids.terms import Eye, Lid
from meibodesk.paths import with_room

MARKER = "study.json"  # the file that makes a folder a study


def is_study(folder: Path) -> bool:
    return (with_room(folder) / MARKER).is_file()


class Kind(StrEnum):
    """What a case is: a picture of a lid, or a 3D scan."""

    IMAGE = "image"
    SCAN = "scan"


class Status(StrEnum):
    """How far a case has come. The values are stored, and are also the words that users see."""

    NEW = "not drawn"
    NO_EYELID = "no eyelid found"
    NO_TEETH = "no teeth found"
    PREDRAWN = "pre-drawn"
    IN_PROGRESS = "in progress"
    SUBMITTED = "submitted"
    RETURNED = "returned"
    PARTLY_APPROVED = "partly approved"
    APPROVED = "approved"


@dataclass(frozen=True)
class Details:
    """What people know about a picture or a scan. None is unknown, and `facts` are the lab's own columns."""

    subject: str | None = None
    visit_day: date | None = None
    eye: Eye | None = None
    lid: Lid | None = None
    device: str | None = None
    mm_per_pixel: float | None = None
    clinician_grade: int | None = None
    facts: Mapping[str, str] = field(default_factory=dict)

    def known(self) -> dict[str, Any]:
        """Returns the fields that have a value, by name, as keywords for `cases.update_case`."""
        values = {detail.name: getattr(self, detail.name) for detail in fields(self)}
        return {name: value for name, value in values.items() if value not in (None, {})}


class Split(StrEnum):
    """The part of the data that a subject belongs to when models are trained."""

    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class Role(StrEnum):
    """What a person may do: an annotator draws, the lead also approves and trains, and a clinician draws nothing."""

    ANNOTATOR = "annotator"
    LEAD = "lab lead"
    CLINICIAN = "clinician"


@dataclass(frozen=True)
class Person:
    """Someone who works on a study. `people.identify` finds out who is at work, and in which role."""

    name: str
    role: Role

    @property
    def may_edit(self) -> bool:
        return self.role is not Role.CLINICIAN

    @property
    def leads(self) -> bool:
        return self.role is Role.LEAD

    def must_lead(self, action: str) -> None:
        """Raises an error unless this is the lab lead. `action` completes "Only the lab lead can …"."""
        if not self.leads:
            raise MeiboDeskError(f"Only the lab lead can {action}.")


def computer_user() -> Person:
    """Returns this computer's user as the lab lead, which is the role of someone whom a study does not list."""
    try:
        return Person(getpass.getuser(), Role.LEAD)
    except (OSError, KeyError):
        return Person("user", Role.LEAD)


@dataclass(frozen=True)
class Approval:
    """Which revision of a layer was approved, by whom and when."""

    revision_id: str
    author: str
    made_at: datetime


Approvals = Mapping[Layer, Approval]
