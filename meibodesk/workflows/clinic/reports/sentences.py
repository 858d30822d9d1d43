"""Every word of the patient's report, which a clinic can reword or translate.

A name in braces, such as `{grade}`, stands for a value. The sentences' keys are stored, and so must not change.
"""

import re
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from meibodesk.errors import MeiboDeskError

MAX_SENTENCE_LENGTH = 500
_FIELD = re.compile(r"\{([^{}]*)\}")
_DATE_FIELDS = {"day", "month", "month_number", "year"}


class Sentence(NamedTuple):
    """One piece of the report's text, and where it is used."""

    use: str
    text: str


# fmt: off
SENTENCES = {
    "title": Sentence("The title", "Your eyelid glands"),
    "introduction": Sentence(
        "Above the pictures",
        "These pictures show the inside of your eyelids. The pale stripes are glands. They make the oil that keeps "
        "your tears from drying too quickly."),
    "colours": Sentence("After that, if any lid has colours", "Under a picture is the same one, with colours added."),
    "right upper": Sentence("A lid", "Right eye, upper lid"),
    "right lower": Sentence("A lid", "Right eye, lower lid"),
    "left upper": Sentence("A lid", "Left eye, upper lid"),
    "left lower": Sentence("A lid", "Left eye, lower lid"),
    "unplaced": Sentence("A lid with no place", "An eyelid (not recorded which)"),
    "no picture": Sentence("The missing one of four lids", "This sheet has no picture of this lid."),
    "glands": Sentence("The green colour", "Glands"),
    "loss": Sentence("The orange colour", "Where no glands can be seen"),
    "graded by eye": Sentence("A grade by eye", "Your clinician gave this lid grade {grade}."),
    "graded by outlines": Sentence("A grade from approved outlines", "By the colours, this lid has grade {grade}."),
    "estimated": Sentence("Any other grade", "The computer estimates grade {grade} for this lid."),
    "estimated range": Sentence("Two estimates that differ", "The computer estimates grade {low} to {high} here."),
    "doubted": Sentence("A doubted drawing", "The computer could not mark this picture reliably."),
    "not assessed": Sentence("An ungradable or excluded lid", "This picture could not be assessed."),
    "partly marked": Sentence("A lid traced in part", "Only a part of this lid was marked."),
    "poor picture": Sentence("Blur, glare or poor eversion", "Not all of the lid is clear in this picture."),
    "scale": Sentence("Above the scale", "What the grades mean"),
    "examples": Sentence("Under that", "These are examples, and not your own lids."),
    "grade": Sentence("Under an example", "Grade {grade}"),
    "grade 0": Sentence("Grade 0", "Almost no glands are missing"),
    "grade 1": Sentence("Grade 1", "Up to a third is missing"),
    "grade 2": Sentence("Grade 2", "One to two thirds are missing"),
    "grade 3": Sentence("Grade 3", "Over two thirds are missing"),
    "change": Sentence("Above earlier pictures", "Before and now"),
    "change introduction": Sentence(
        "Under that", "A lid is never turned quite the same way twice, so two pictures of it always differ a little."),
    "unchanged": Sentence("No loss seen", "Of the glands that both pictures show clearly, none is gone or shorter."),
    "changed": Sentence(
        "Loss seen", "Glands no longer seen: {lost}. Glands that are shorter: {shortened}. They are marked in red."),
    "not compared": Sentence("Not comparable", "These two pictures could not be compared gland by gland."),
    "no pair": Sentence("The missing one of four comparisons", "This lid has no two pictures to compare."),
    "note": Sentence("Above the note", "From your clinician"),
    "approved": Sentence("All approved", "The colours were approved by {names}."),
    "partly approved": Sentence("Some approved", "Some of the colours were approved by {names}, the rest by nobody."),
    "not approved": Sentence("None approved", "Nobody has approved the colours yet, and they may be wrong."),
    "no diagnosis": Sentence("The last line", "This sheet is not a diagnosis. It comes from software for research."),
    "date": Sentence("A date; {month_number} can be used too", "{day} {month} {year}"),
    "months": Sentence(
        "The months, with commas",
        "January, February, March, April, May, June, July, August, September, October, November, December"),
}
# fmt: on


def check_sentence(key: str, text: str) -> None:
    """Raises an error unless a reworded sentence can take the usual one's place."""
    usual = SENTENCES[key]
    fields = set(_FIELD.findall(text))
    usual_fields = set(_FIELD.findall(usual.text))
    fault = ""
    if len(text) > MAX_SENTENCE_LENGTH:
        fault = f"has over {MAX_SENTENCE_LENGTH} characters"
    elif unknown := fields - (_DATE_FIELDS if key == "date" else usual_fields):
        fault = f"has {{{min(unknown)}}}, which stands for nothing there"
    elif missing := usual_fields - fields - ({"month"} if "month_number" in fields else set()):
        fault = f"must have {{{min(missing)}}}"
    elif key == "months" and len(text.split(",")) != len(usual.text.split(",")):
        fault = "must have twelve names, with commas between them"
    if fault:
        raise MeiboDeskError(f"The text in place of '{usual.text}' {fault}.")


class Words:
    """The sentences as one clinic has them. `reworded` has its own, by key."""

    def __init__(self, reworded: Mapping[str, str]) -> None:
        self._reworded = reworded

    def __call__(self, key: str, **values: object) -> str:
        """Returns a sentence with its values filled in."""
        text = self._reworded.get(key) or SENTENCES[key].text
        return _FIELD.sub(lambda field: str(values.get(field[1], field[0])), text)

    def date(self, day: date | None) -> str:
        if day is None:
            return ""
        month = self("months").split(",")[day.month - 1].strip()
        return self("date", day=day.day, month=month, month_number=day.month, year=day.year)
