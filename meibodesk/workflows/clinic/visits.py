"""A subject's visits, the lids photographed at each, and what there is to show of one lid.

A take is one picture of a lid. Where a lid was photographed more than once at a visit, one take stands for the visit.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from meibodesk.arrays import Array
from meibodesk.files import natural_order
from meibodesk.layers import Source
from meibodesk.lids.geometry.regions import central_band
from meibodesk.lids.marks import Mark
from meibodesk.lids.measuring.extras import Extra, extra_marks
from meibodesk.lids.measuring.measurements import measure_parts
from meibodesk.lids.terms import Eye, Lid
from meibodesk.study import schema
from meibodesk.study.cases import Case, update_case
from meibodesk.study.folder import Study
from meibodesk.study.terms import Status
from meibodesk.workflows.lids.results import LidResult
from meibodesk.workflows.lids.stored import case_pixels, case_result

EYE_NAMES = {Eye.RIGHT: "Right eye (OD)", Eye.LEFT: "Left eye (OS)"}
EYE_OPTIONS = {"Which eye?": None, **{name: eye for eye, name in EYE_NAMES.items()}}
UNKNOWN_EYE = "Eye not known"
MAX_STEM_LENGTH = 13  # in a short title


class Site(NamedTuple):
    """Which of a subject's four lids a picture shows. None is unknown.

    Two pictures of unknown eye may be of both eyes. So until its place is known, each has a site of its own `stem`.
    """

    eye: Eye | None
    lid: Lid | None
    stem: str = ""

    @classmethod
    def of(cls, case: Case) -> "Site":
        details = case.details
        is_placed = details.eye is not None and details.lid is not None
        return cls(details.eye, details.lid, "" if is_placed else case.stem)

    @property
    def title(self) -> str:
        title = f"{self.eye or 'Unknown eye,'} {self.lid or 'unknown'} lid"
        return f"{title} ({self.stem})" if self.stem else title

    @property
    def short_title(self) -> str:
        """Such as "OD upper". A lid that has no place yet is told from the others by the end of its stem."""
        if len(self.stem) > MAX_STEM_LENGTH:
            return f"…{self.stem[1 - MAX_STEM_LENGTH :]}"
        return self.stem or f"{self.eye} {self.lid}"


# The four lids as one sees them when facing the patient: the upper row and then the lower, each from left to right.
SITES = [
    Site(Eye.RIGHT, Lid.UPPER),
    Site(Eye.LEFT, Lid.UPPER),
    Site(Eye.RIGHT, Lid.LOWER),
    Site(Eye.LEFT, Lid.LOWER),
]


@dataclass(frozen=True)
class Visit:
    """One subject's pictures of one day. Of each site's `takes`, the one that stands for the visit comes first."""

    subject: str | None
    day: date | None
    takes: Mapping[Site, list[Case]]
    has_hidden_lids: bool = False  # it has more, which the person who looks at it reads blind

    @property
    def title(self) -> str:
        return visit_title(self.day)

    @property
    def cases(self) -> list[Case]:
        return [case for takes in self.takes.values() for case in takes]

    def shares_a_case_with(self, other: "Visit") -> bool:
        return not {case.id for case in self.cases}.isdisjoint(case.id for case in other.cases)

    @property
    def grid_sites(self) -> list[Site]:
        """The site to show in each cell of the two-by-two grid of lids, in the order of SITES.

        A picture whose eye or lid is unknown takes the cell of a lid that was not photographed, in its own row if it
        can. Where no cell is free, it is left out.
        """
        cells = SITES.copy()
        for site in sorted(self.takes, key=lambda site: natural_order(site.stem)):
            if site in SITES:
                continue
            free = [cell for cell in cells if cell not in self.takes]
            free_in_its_row = [cell for cell in free if cell.lid is site.lid]
            candidates = free_in_its_row or free
            if candidates:
                cells[cells.index(candidates[0])] = site
        return cells

    @property
    def empty_cell_text(self) -> str:
        """What to say in a cell of the grid with no picture. A lid of unknown place may be the one that it lacks."""
        if self.has_hidden_lids:
            return "Not shown: you read a part of this visit blind"
        return "Not photographed" if all(site in SITES for site in self.takes) else "No picture has this place yet"

    def column_title(self, eye: Eye) -> str:
        """The heading of an eye's column of the grid. It names no eye over a lid whose eye is unknown."""
        in_column = [site for site, cell in zip(self.grid_sites, SITES, strict=True) if cell.eye is eye]
        return UNKNOWN_EYE if any(site.eye is None for site in in_column) else EYE_NAMES[eye]

    @property
    def left_out(self) -> list[Case]:
        """The pictures of unknown eye or lid for which the grid has no cell."""
        cells = self.grid_sites
        return [case for site, takes in self.takes.items() if site not in cells for case in takes]


def left_out_sentence(visit: Visit) -> str:
    """Returns a sentence that names the pictures that the visit's grid does not show, or an empty text."""
    stems = ", ".join(sorted((case.stem for case in visit.left_out), key=natural_order))
    return f"Not shown, as their eye or lid is not known: {stems}." if stems else ""


def visit_title(day: date | None) -> str:
    return f"{day.day} {day:%B %Y}" if day else "Date unknown"


def visits_of(cases: Iterable[Case], hidden: Iterable[Case] = ()) -> list[Visit]:
    """Groups cases into visits, with the undated first and then the earliest. A case with no subject is its own."""
    takes_by_visit: dict[tuple[str | None, date | None, int | None], dict[Site, list[Case]]] = defaultdict(dict)
    for case in sorted(cases, key=_take_preference, reverse=True):
        details = case.details
        lone_case_id = None if details.subject else case.id
        takes = takes_by_visit[details.subject, details.visit_day, lone_case_id]
        takes.setdefault(Site.of(case), []).append(case)
    partly_hidden = {(case.details.subject, case.details.visit_day) for case in hidden if case.details.subject}
    visits = [
        Visit(subject, day, takes, (subject, day) in partly_hidden)
        for (subject, day, _), takes in takes_by_visit.items()
    ]
    return sorted(visits, key=lambda visit: visit.day or date.min)


def takes_of_each_lid(cases: Iterable[Case]) -> Iterator[list[Case]]:
    """Yields the takes of each lid at each visit, leaving out pictures whose eye or lid is unknown."""
    for visit in visits_of(cases):
        for site, takes in visit.takes.items():
            if site in SITES:
                yield takes


def _take_preference(case: Case) -> tuple[object, ...]:
    """Returns a key by which the greatest of a lid's takes stands for the visit. The first parts matter most."""
    included = not case.excluded
    last_chosen = case.chosen_at or datetime.min
    approved = case.status is Status.APPROVED
    drawn = case.status not in (Status.NEW, Status.NO_EYELID)
    return included, last_chosen, approved, drawn, case.id


def choose_take(study: Study, case_id: int) -> None:
    """Records a person's choice of this take to stand for its visit."""
    with study.writing() as db:
        update_case(db, case_id, Source.PERSON, chosen_at=schema.now())


@dataclass(frozen=True)
class LidView:
    """One lid, ready to be shown: its picture, and its approved (or else newest) outlines with their measurements.

    `pixels` and the result's annotation are those of the case's own box, set upright.
    """

    case: Case
    pixels: Array
    result: LidResult

    @classmethod
    def of(cls, study: Study, case: Case) -> "LidView":
        pixels = case_pixels(study, case)
        result = case_result(study, case, pixels)
        framing = case.framing
        if case.is_on_page or framing.quarter_turns:
            pixels = framing.view(pixels)
            result = replace(result, annotation=framing.annotation_in_view(result.annotation))
        return cls(case, pixels, result)

    def precomputed(self) -> "LidView":
        """Fills the cached properties and returns this view. A background thread calls it, to spare the window."""
        _ = self.faults, self.result.suggestion, self.results_by_region, self.extras
        return self

    @property
    def site(self) -> Site:
        return Site.of(self.case)

    @cached_property
    def faults(self) -> list[str]:
        """Sentences that say why the case is excluded, and what is wrong with its picture."""
        faults = [fault.sentence for fault in self.result.faults]
        if self.case.excluded:
            return [f"Excluded: {self.case.excluded}.", *faults]
        return faults

    @property
    def doubts(self) -> list[str]:
        """The sentence that says why the drawing is doubted, if it is."""
        return [f"Doubted. {self.result.doubt}"] if self.result.doubt else []

    @cached_property
    def extras(self) -> dict[Extra, list[Mark]]:
        """The marks of each optional overlay."""
        return {extra: list(extra_marks(extra, self.result.annotation)) for extra in Extra}

    @cached_property
    def results_by_region(self) -> dict[str, LidResult]:
        """The measurements of the whole lid and of each of its regions, by the region's title."""
        results = {"All glands": self.result}
        whole = self.result.measures
        if not whole.annotation.eyelid:
            return results
        (central,) = measure_parts(whole, [central_band(whole.annotation.eyelid, whole.annotation.quarter_turns)])
        results["Central glands"] = replace(self.result, measures=central)
        if self.case.details.eye:
            for third, measures in self.result.thirds.items():
                results[f"{third.capitalize()} third"] = replace(self.result, measures=measures)
        return results


def load_views(study: Study, visit: Visit) -> dict[Site, LidView]:
    """Reads and measures the take that stands for each lid in a visit's grid."""
    return {site: LidView.of(study, visit.takes[site][0]) for site in visit.grid_sites if site in visit.takes}


def last_take_before(visits: Sequence[Visit], visit: Visit, site: Site) -> Case | None:
    """Returns the take of the same lid from the latest dated visit before this one, if there is one to compare."""
    if visit.day is None or site not in SITES:
        return None
    takes = [each.takes[site][0] for each in visits if each.day and each.day < visit.day and site in each.takes]
    usable = [case for case in takes if not case.excluded]
    return usable[-1] if usable else None


def said_once(sentences_by_site: Mapping[Site, Iterable[str]]) -> list[str]:
    """Returns each different sentence once, after the lids that it is true of. One that is true of all names none."""
    sites_by_sentence = defaultdict(list)
    for site, sentences in sentences_by_site.items():
        for sentence in dict.fromkeys(sentences):
            sites_by_sentence[sentence].append(site.short_title)
    return [
        sentence if len(titles) == len(sentences_by_site) else f"{', '.join(titles)}: {sentence}"
        for sentence, titles in sites_by_sentence.items()
    ]


def summed_meiboscore(views: Mapping[Site, LidView], eye: Eye) -> str:
    """Returns a phrase that gives the sum of the headline grades of an eye's two lids, or says why there is none."""
    results = [views[site].result for site in SITES if site.eye is eye and site in views]
    grades = [result.headline_grade for result in results if result.headline_grade is not None]
    if len(grades) < len(Lid):
        if any(result.withholds_grade and result.headline_grade is None for result in results):
            return "no sum while a lid is doubted"
        return "no summed meiboscore without both lids"
    by_eye = sum(result.details.clinician_grade is not None for result in results)
    source = ("", ", one lid by eye", ", by eye")[by_eye]
    return f"meiboscore {sum(grades)} of 6{source}"
