"""Which eye and which lid."""

from enum import StrEnum


class Eye(StrEnum):
    RIGHT = "OD"
    LEFT = "OS"


class Lid(StrEnum):
    """An everted upper lid has its margin at the top of the picture, a lower lid at the bottom."""

    UPPER = "upper"
    LOWER = "lower"
