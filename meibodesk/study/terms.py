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

MARKER = "study.json"


def is_study(folder: Path) -> bool:
    return (folder / MARKER).is_file()


class Kind(StrEnum):
    IMAGE = "image"
    SCAN = "scan"


class Status(StrEnum):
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
    """What people know about a picture. As a change, `None` leaves a value as it is."""

    subject: str | None = None
    visit_day: date | None = None
    eye: Eye | None = None
    lid: Lid | None = None
    device: str | None = None
    mm_per_pixel: float | None = None
    clinician_grade: int | None = None
    facts: Mapping[str, str] = field(default_factory=dict)

    def known(self) -> dict[str, Any]:
        return {part.name: value for part in fields(self) if (value := getattr(self, part.name)) not in (None, {})}


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class Role(StrEnum):
    ANNOTATOR = "annotator"
    LEAD = "lab lead"
    CLINICIAN = "clinician"


@dataclass(frozen=True)
class Person:
    name: str
    role: Role

    @property
    def may_edit(self) -> bool:
        return self.role is not Role.CLINICIAN

    @property
    def leads(self) -> bool:
        return self.role is Role.LEAD

    def must_lead(self, deed: str) -> None:
        if not self.leads:
            raise MeiboDeskError(f"Only the lab lead can {deed}.")


def computer_user() -> Person:
    """Whoever works alone, or from the command line, leads."""
    try:
        return Person(getpass.getuser(), Role.LEAD)
    except (OSError, KeyError):
        return Person("user", Role.LEAD)


@dataclass(frozen=True)
class Approval:
    revision_id: str
    author: str
    made_at: datetime


Approvals = Mapping[Layer, Approval]
