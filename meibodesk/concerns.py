"""What the checks before Submit and Approve report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Concern:
    """One thing that looks wrong with a case, as a sentence for the user, and where it is.

    `spot` is a picture's x, y or a scan's x, y, z. A concern about the whole case has none of the three places.
    """

    text: str
    spot: tuple[float, ...] | None = None
    gland_id: str | None = None
    tooth: int | None = None
