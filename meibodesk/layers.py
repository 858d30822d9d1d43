"""The layers that are drawn and approved, and where a piece of work came from."""

from dataclasses import dataclass
from enum import StrEnum


class Layer(StrEnum):
    EYELID = "eyelid"
    ATROPHY = "atrophy"
    GLANDS = "glands"
    UNREADABLE = "unreadable"
    TEETH = "teeth"


class Source(StrEnum):
    MODEL = "model"
    RULE = "rule"
    PERSON = "person"
    IMPORT = "import"


@dataclass(frozen=True)
class Origin:
    """`name` is the model's, the rule's or the imported file's. The revision says which person."""

    source: Source
    name: str = ""


BY_HAND = Origin(Source.PERSON)
