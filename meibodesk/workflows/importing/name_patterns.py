"""Subject, date, eye and lid from file names, by a pattern such as `{subject}_{date}_{eye}_{lid}*`."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from pathlib import PurePath

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.tables import cells
from meibodesk.formats.tables.cells import AmbiguousDateError, DateOrder
from meibodesk.layers import Source
from meibodesk.progress import CaseChanged, Event, Failure
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.pages import DETAILS_OF_ONE_LID, lids_of_page
from meibodesk.study.terms import Details
from meibodesk.workflows.lids.deriving import describe_case

_DATE_FORMS = (
    r"\d{8}",  # 20250325
    r"\d{4}[-._ ]\d\d?[-._ ]\d\d?",  # 2025-03-25
    r"\d\d?[-._ ](?:\d\d?|[a-z]{3,9})[-._ ]\d{4}",  # 25_03_2025, 25 March 2025
    r"\d\d[-.]\d\d[-.]\d\d",  # 25.03.25
)
# The regular expression that each field of a pattern stands for.
FIELDS = {
    "subject": r".+?",
    "date": "|".join(_DATE_FORMS),
    "eye": r"od|os|right|left|re|le|r|l",
    "lid": r"upper|lower|superior|inferior|ul|ll|u|l",
}
MAX_STARS = 3  # each multiplies the time that a name which does not fit can take
SUGGESTED_PATTERNS = [
    "{subject}_{date}_{eye}_{lid}*",
    "{subject}_{eye}_{lid}*",
    "*_{eye}_{lid}_*_{subject}",
    "{subject}_{eye}",
    "{subject}_*",
]
PATTERN_ADVICE = "Write the name with {subject}, {date}, {eye} and {lid} in place of those parts, and * for anything."


class NamePattern:
    """A pattern that must fit a file's whole name, less the suffix. A star stands for anything.

    A pattern that cannot work raises `MeiboDeskError`.
    """

    def __init__(self, text: str) -> None:
        self._unread: set[str] = set()  # fields that must fit, and are then ignored
        pieces = re.split(r"(\{[^{}]*\}|\*+)", text.strip())  # fields, stars, and the plain text between them
        fields = [_field_name(piece) for piece in pieces if piece.startswith("{")]
        has_repeats = len(set(fields)) < len(fields)
        if not fields or has_repeats or not FIELDS.keys() >= set(fields):
            raise MeiboDeskError("A pattern needs some of {subject}, {date}, {eye} and {lid}, each at most once.")
        if text.count("*") > MAX_STARS or re.search(r"\*\{subject|subject\}\*", text, re.IGNORECASE):
            raise MeiboDeskError(f"A pattern can have up to {MAX_STARS} stars, and none right beside {{subject}}.")
        self._expression = re.compile("".join(_expression_for(piece) for piece in pieces), re.IGNORECASE)

    def ignoring_date(self) -> "NamePattern":
        """Returns the pattern for names whose date is known already, and which may therefore be ambiguous."""
        pattern = copy(self)
        pattern._unread = {"date"}
        return pattern

    def read(self, names: Sequence[str], dates: DateOrder | None) -> list[Details | str]:
        """Returns for each file name its details, or a text that says why it has none.

        Without `dates`, the order of day and month is told from all the names together.
        """
        matches = [self._expression.fullmatch(PurePath(name).stem) for name in names]
        fields_by_name = [match.groupdict() if match else {} for match in matches]
        for fields in fields_by_name:
            fields.update({name: "" for name in self._unread if name in fields})
        dates = dates or cells.date_order(fields.get("date", "") for fields in fields_by_name)
        return [_details_from(fields, dates) for fields in fields_by_name]


def _field_name(piece: str) -> str:
    return piece[1:-1].strip().lower()


def _expression_for(piece: str) -> str:
    if piece.startswith("{"):
        name = _field_name(piece)
        return f"(?P<{name}>{FIELDS[name]})"
    if piece.startswith("*"):
        return ".*?"
    return re.escape(piece)


def _details_from(fields: dict[str, str], dates: DateOrder | None) -> Details | str:
    """Parses the texts that a name has for the pattern's fields, or says why it cannot."""
    if not fields:
        return "the name does not fit the pattern"
    try:
        day = cells.parse_date(fields["date"], dates) if fields.get("date") else None
    except AmbiguousDateError as doubt:
        return f"'{fields['date']}' {doubt}; say whether the day or the month comes first"
    except ValueError as fault:
        return f"'{fields['date']}' {fault}"
    return Details(
        subject=fields.get("subject", "").strip() or None,
        visit_day=day,
        eye=cells.parse_eye(fields["eye"]) if "eye" in fields else None,
        lid=cells.parse_lid(fields["lid"]) if "lid" in fields else None,
    )


def fill_from_names(
    study: Study, cases: Sequence[Case], pattern: NamePattern, dates: DateOrder | None
) -> Iterator[Event]:
    """Fills in the cases' details from their names, but only those that are unknown or that a model guessed.

    The name of a page gives none of its lids an eye or a lid.
    """
    readings = pattern.read([case.image for case in cases], dates)
    events: list[Event] = []  # held back until the transaction has ended
    with study.writing() as db:
        for case, reading in zip(cases, readings, strict=True):
            if isinstance(reading, str):
                events.append(Failure(f"{case.name}: {reading}"))
                continue
            settled = set(case.details.known())
            if case.lid_source is Source.MODEL:
                settled.discard("lid")
            if case.is_on_page and len(lids_of_page(db, case)) > 1:
                settled.update(DETAILS_OF_ONE_LID)
            changes = {name: value for name, value in reading.known().items() if name not in settled}
            describe_case(db, case, changes)
            events.append(CaseChanged(case.id))
    yield from events
