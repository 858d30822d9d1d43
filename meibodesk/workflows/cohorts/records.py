"""The study's lids as the tables and charts see them: as they are today, or as a snapshot froze them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from importlib import metadata
from pathlib import Path

from meibodesk import __version__
from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.files import folded, safe_stem
from meibodesk.formats.json_files import read_json, write_json
from meibodesk.layers import Layer
from meibodesk.lids.measuring.suggested_grade import GradeModel
from meibodesk.lids.pages import Box
from meibodesk.lids.terms import Lid
from meibodesk.study import review, schema, subjects
from meibodesk.study.cases import Case, all_cases, get_case
from meibodesk.study.exclusions import ADVICE_ON_COPIES, Exclusions
from meibodesk.study.folder import SNAPSHOTS_FOLDER, Study
from meibodesk.study.lid_settings import grade_model_of
from meibodesk.study.terms import Approval, Details, Kind, Person, Status
from meibodesk.study.visit_measures import facts_of_own_eye, visit_measures
from meibodesk.wording import count_of
from meibodesk.workflows.clinic.visits import takes_of_each_lid
from meibodesk.workflows.cohorts.methods import Provenance, methods_paragraph, predrawing_models
from meibodesk.workflows.lids.measuring import MeasuredLid, StoredLid, Version, measure_each
from meibodesk.workflows.lids.results import LidResult
from meibodesk.workflows.plugins.registry import registry

# A snapshot records the versions of these, as a measurement could change with them.
MEASURING_LIBRARIES = ("numpy", "opencv-python-headless", "scikit-image", "scipy", "shapely", "torch")


@dataclass(frozen=True)
class Record:
    """All that is needed to make one lid's row of a table. Snapshots store it, so its fields keep their names.

    The facts in `details` include those of the subject and of the visit. `revisions` names the revision that each
    layer is taken from. `excluded` is the reason for an exclusion, or empty. A `spare` lid is a take that does not
    stand for its visit. `visit_number` counts the subject's dated visits from 1.
    """

    case_id: int
    details: Details
    status: Status
    certainty: float | None
    revisions: dict[Layer, str]
    approvals: dict[Layer, Approval]
    excluded: str
    spare: bool
    doubt: str = ""
    page_box: Box | None = None
    visit_number: int | None = None
    unsettled: bool = False  # the lead has yet to settle between people's versions

    @property
    def version(self) -> Version:
        return self.case_id, self.revisions

    @property
    def is_counted(self) -> bool:
        """Whether the lid counts in charts, rankings and the table of subjects."""
        return not self.excluded and not self.spare


@dataclass(frozen=True)
class Snapshot:
    """A study's records at one moment, as stored in a JSON file.

    `software` gives versions by name, and `models` the SHA-256 of each pre-drawing model's weights. `methods` is a
    paragraph for a paper.
    """

    name: str
    made_at: datetime
    author: str
    software: dict[str, str]
    models: dict[str, str]
    methods: str
    records: list[Record]
    format: int = 1
    grade_model: GradeModel | None = None  # None in a snapshot from before grades were suggested


def records_of(
    study: Study, snapshot: str | None = None, approved_only: bool = False, lid: Lid | None = None
) -> list[Record]:
    """Returns the records of the named snapshot, or of today's study, including the excluded and the spare.

    `approved_only` keeps only the approved layers, of the lids that have any. `lid` keeps only upper or lower lids.
    A snapshot's lids that have been removed from the study since are left out, which `notes_on_removed` says.
    """
    records = read_snapshot(study, snapshot).records if snapshot else _current_records(study)
    records = _with_visit_numbers(records)  # before any is left out, or a second visit could become the first
    if snapshot:
        listed_ids = _listed_ids(study)
        records = [record for record in records if record.case_id in listed_ids]
    if approved_only:
        records = [_approved_layers_only(record) for record in records if record.approvals]
    if lid is not None:
        records = [record for record in records if record.details.lid == lid]
    return records


def notes_on_removed(study: Study, snapshot: str | None) -> list[str]:
    """Returns a sentence that counts the snapshot's lids that are no longer in the study, if there are any."""
    if not snapshot:
        return []
    removed_ids = {record.case_id for record in read_snapshot(study, snapshot).records} - _listed_ids(study)
    if not removed_ids:
        return []
    return [f"Left out: {count_of(len(removed_ids), 'lid')} removed from the study since the snapshot was frozen."]


def without_withheld(study: Study, records: Sequence[Record]) -> tuple[list[Record], list[str]]:
    """Returns the records that may be learned from or shared, and sentences that count the others.

    Today's exclusions hold for a snapshot's records too, as consent may have been withdrawn since it was frozen.
    """
    with study.reading() as db:
        exclusions = Exclusions(db)
    included = [record for record in records if not record.excluded]
    usable = [record for record in included if not exclusions.withholds(record.case_id)]
    copy_count = sum(exclusions.withholds_as_copy(record.case_id) for record in included)
    notes = []
    if excluded_count := len(records) - len(usable) - copy_count:
        notes.append(f"Left out: {count_of(excluded_count, 'excluded lid')}.")
    if copy_count:
        notes.append(
            f"Left out: {count_of(copy_count, 'lid')} whose picture is also an excluded case's. {ADVICE_ON_COPIES}"
        )
    return usable, notes


def _listed_ids(study: Study) -> set[int]:
    with study.reading() as db:
        return {case.id for case in all_cases(db, Kind.IMAGE)}


def grade_model_for(study: Study, snapshot: str | None) -> GradeModel | None:
    """Returns the model that suggests the grades of the named snapshot, or of today's study."""
    return read_snapshot(study, snapshot).grade_model if snapshot else grade_model_of(study)


def _with_visit_numbers(records: list[Record]) -> list[Record]:
    days_by_subject = defaultdict(set)
    for record in records:
        if record.details.subject and record.details.visit_day:
            days_by_subject[record.details.subject].add(record.details.visit_day)
    numbers: dict[tuple[str | None, date | None], int] = {}
    for subject, days in days_by_subject.items():
        numbers.update({(subject, day): number for number, day in enumerate(sorted(days), 1)})
    numbered = []
    for record in records:
        details = record.details
        # A subject with no date at all has one visit. Beside dated visits, an undated one has no known place.
        number = numbers.get((details.subject, details.visit_day)) if details.subject in days_by_subject else 1
        numbered.append(replace(record, visit_number=number))
    return numbered


def _approved_layers_only(record: Record) -> Record:
    revisions = {layer: approval.revision_id for layer, approval in record.approvals.items()}
    return replace(record, revisions=revisions, doubt="")


def _current_records(study: Study) -> list[Record]:
    """Returns a record of each image of today's study, with its approved (or else newest) outlines."""
    with study.reading() as db:
        cases = all_cases(db, Kind.IMAGE)
        approvals_by_case = review.all_approvals(db)
        recorded_facts = subjects.recorded_facts(db)
        measures = visit_measures(db)

    spare_ids: set[int] = set()
    for takes in takes_of_each_lid(cases):
        spare_ids.update(case.id for case in takes[1:])

    records = []
    for case in cases:
        details = case.details
        subject_facts = recorded_facts.get((details.subject or "", None), {})
        visit_facts = recorded_facts.get((details.subject or "", details.visit_day), {})
        if subject_facts or visit_facts:
            # The narrowest wins: a case's own fact over its visit's, and a visit's over its subject's.
            own_eyes = facts_of_own_eye(measures, visit_facts, details.eye)
            details = replace(details, facts={**subject_facts, **visit_facts, **own_eyes, **details.facts})
        approvals = approvals_by_case.get(case.id, {})
        record = Record(
            case_id=case.id,
            details=details,
            status=review.result_status(case),
            certainty=case.certainty,
            revisions=review.result_revisions(case, approvals),
            approvals=approvals,
            excluded=case.excluded,
            spare=case.id in spare_ids,
            doubt=review.result_doubt(case, approvals),
            page_box=case.page_box,
            unsettled=case.is_unsettled,
        )
        records.append(record)
    return records


def fact_names(records: Iterable[Record]) -> list[str]:
    """Returns the sorted names of the columns that the lab's own tables gave to any of the records."""
    names: set[str] = set()
    for record in records:
        names.update(record.details.facts)
    return sorted(names)


def measure_records(
    study: Study, records: Sequence[Record], grade_model: GradeModel | None = None
) -> Iterator[tuple[Case, LidResult | FileError]]:
    """Yields each record's case, with its result or else what is wrong with its stored picture."""
    with study.reading() as db:
        listed = {case.id: case for case in all_cases(db, Kind.IMAGE)}
        cases = [listed.get(record.case_id) or get_case(db, record.case_id) for record in records]
    lids = [StoredLid(case, record.revisions, record.page_box) for case, record in zip(cases, records, strict=True)]
    for case, record, measured in zip(cases, records, measure_each(study, lids), strict=True):
        if isinstance(measured, FileError):
            yield case, measured
        else:
            yield case, _result_of(record, case, measured, grade_model)


def _result_of(record: Record, case: Case, measured: MeasuredLid, grade_model: GradeModel | None) -> LidResult:
    return LidResult(
        image=case.image,
        stem=case.stem,
        details=record.details,
        annotation=measured.annotation,
        measures=measured.measures,
        status=record.status,
        unsettled=record.unsettled,
        approved=record.approvals,
        certainty=record.certainty,
        doubt=record.doubt,
        page_box=record.page_box,
        grade_model=grade_model,
        excluded=record.excluded or case.excluded,  # a snapshot's lid may have been excluded since
    )


def snapshot_names(study: Study) -> list[str]:
    visible_files = (study.root / SNAPSHOTS_FOLDER).glob("[!.]*.json")
    return sorted(path.stem for path in visible_files)


def _snapshot_path(study: Study, name: str) -> Path:
    """Returns the file of the snapshot with this name, whether or not it exists. Case makes no difference."""
    stem = safe_stem(name.strip())
    for existing in snapshot_names(study):
        if folded(existing) == folded(stem):
            stem = existing
            break
    return study.root / SNAPSHOTS_FOLDER / f"{stem}.json"


def read_snapshot(study: Study, name: str) -> Snapshot:
    path = _snapshot_path(study, name)
    if not path.exists():
        existing = ", ".join(snapshot_names(study)) or "none"
        raise FileError(study.folder, f"there is no snapshot {name}; there are: {existing}")
    return read_json(path, Snapshot)


def freeze_snapshot(study: Study, name: str, person: Person) -> Snapshot:
    """Stores a snapshot of today's study under a new name, and returns it.

    It holds no outlines. Revisions never change, so their ids are enough to make every table again.
    """
    if not name.strip():
        raise MeiboDeskError("A snapshot needs a name.")
    path = _snapshot_path(study, name)
    if path.exists():
        raise FileError(path, "a snapshot never changes; give the new one another name")

    records = _current_records(study)
    counted = [record for record in records if record.is_counted]
    models = predrawing_models(study, {record.case_id for record in counted})
    grade_model = grade_model_of(study)
    provenance = Provenance()
    with study.reading() as db:
        for record in counted:
            provenance.add(review.compose(db, record.revisions), record.approvals, is_doubted=bool(record.doubt))
    methods = methods_paragraph(
        lids=[record.details for record in counted],
        provenance=provenance,
        exclusion_reasons=[record.excluded for record in records if record.excluded],
        models=list(models),
        grade_model=grade_model.name if grade_model else None,
    )
    snapshot = Snapshot(
        name=path.stem,
        made_at=schema.now(),
        author=person.name,
        software=_software_versions(),
        models=models,
        methods=methods,
        records=records,
        grade_model=grade_model,
    )
    write_json(path, snapshot, Snapshot)
    return snapshot


def _software_versions() -> dict[str, str]:
    versions = {"MeiboDesk": __version__}
    for library in MEASURING_LIBRARIES:
        versions[library] = metadata.version(library)
    for plugin in registry().installed:
        versions[f"plugin {plugin.name}"] = plugin.version
    return versions
