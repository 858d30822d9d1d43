"""The job that ranks features: those that predict one of the lab's columns, or that tell ghosts from normal glands."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from meibodesk.arrays import Array, write_array
from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.formats.json_files import write_json
from meibodesk.formats.tables.reading import column_key
from meibodesk.formats.tables.spreadsheets import Value
from meibodesk.layers import Layer, Source
from meibodesk.progress import Event, Finished, Produced, Progress
from meibodesk.stats.ranking import FOLDS, linear_svm, two_stage
from meibodesk.study import review
from meibodesk.study.cases import get_case
from meibodesk.study.folder import Study
from meibodesk.workflows.cohorts.cohort import Cohort
from meibodesk.workflows.cohorts.findings import Findings
from meibodesk.workflows.cohorts.plain_regression import relations
from meibodesk.workflows.cohorts.records import Record, measure_records, notes_on_removed, records_of, without_withheld
from meibodesk.workflows.jobs.requests import Rank
from meibodesk.workflows.lids.columns import GLAND_MEASURES, LID_MEASURES, column_by_key, in_units
from meibodesk.workflows.lids.drawing import Drawer
from meibodesk.workflows.lids.measuring import measure_versions
from meibodesk.workflows.lids.results import Column, GlandResult, LidResult
from meibodesk.workflows.lids.stored import case_pixels

# The keys of the columns that are ranked.
LID_FEATURES = (
    "atrophy_pct",
    "gland_density_pct",
    "gland_count",
    "mean_local_contrast",
    "mean_length_*",
    "mean_width_*",
    "mean_tortuosity_pct",
)
GLAND_FEATURES = ("length_*", "width_*", "tortuosity_pct", "local_contrast")
ANY_GHOSTS = "Any ghosts (share of lids)"
MAX_SMALL_GROUPS_NAMED = 10


class _GlandRow(NamedTuple):
    """One gland to learn from. `marked_by_rule` says that the contrast rule first judged whether it is a ghost."""

    features: list[Value]
    label: str
    subject: str
    marked_by_rule: bool


def rank_features(study: Study, request: Rank) -> Iterator[Event]:
    """Ranks the features for the requested column, or for ghosts if there is none. Produces a `Findings` as JSON."""
    records = records_of(study, request.snapshot, request.approved_only, request.lid)
    counted = [record for record in records if record.is_counted]
    if request.visits_by and request.visit:
        is_chosen = Cohort.of(study, counted).at(request.visits_by, request.visit).is_chosen
        counted = list(compress(counted, is_chosen))
    counted, notes = without_withheld(study, counted)
    notes += notes_on_removed(study, request.snapshot)
    if request.column:
        findings = yield from _rank_for_column(study, counted, request.column, request.device)
    else:
        findings = yield from _rank_for_ghosts(study, counted)
    findings = replace(findings, notes=[*findings.notes, *notes])
    path = study.cache_path("findings", f"{uuid4().hex}.json")
    write_json(path, findings, Findings)
    yield Produced(findings.verdict, path)


def _rank_for_column(
    study: Study, records: Sequence[Record], column: str, device: str
) -> Generator[Event, None, Findings]:
    """Ranks the features of whole lids by how well they predict the groups of one of the lab's columns."""
    cohort = Cohort.of(study, records)
    heading = _find_heading(cohort, column)
    labels, group_order = cohort.groups(heading)
    for event in measure_versions(study, cohort.unmeasured):
        if not isinstance(event, Finished):  # This job goes on after the measuring.
            yield event
    cohort = Cohort.of(study, records)  # It has the new measurements.

    scaled = all(record.details.mm_per_pixel for record in records)
    headings = [measure.heading for measure in in_units(LID_MEASURES, scaled) if measure.key in LID_FEATURES]
    features = {name: cohort.numbers(name) for name in headings}
    has_every_feature = np.isfinite(list(features.values())).all(axis=0)
    ghost_percentages = cohort.numbers(column_by_key(LID_MEASURES, "ghost_pct").heading)
    related = relations(
        {**features, ANY_GHOSTS: np.sign(ghost_percentages)}, _targets_of(cohort, heading), cohort.subjects
    )
    features[ANY_GHOSTS] = ghost_percentages > 0

    used, notes = _usable_rows(np.where(has_every_feature, labels, ""), cohort.subjects)
    used_records = [records[row] for row in used]
    incomplete = np.count_nonzero(~has_every_feature & (labels != ""))
    if incomplete:
        notes.append(f"Left out of the dissertation's model: {incomplete} lids that lack an eyelid, atrophy or glands.")
    if len({record.details.lid for record in used_records}) > 1:
        notes.append("Upper and lower lids are mixed, and they differ in most features.")

    embeddings = yield from _embed_pictures(study, used_records, device)
    yield Progress("Cross-validating")
    features = {name: values[used] for name, values in features.items()}
    labels = labels[used]
    subjects = cohort.subjects[used]
    ranking = two_stage(features, embeddings, labels, subjects)
    without_pictures = two_stage(features, embeddings=None, labels=labels, subjects=subjects)
    notes.append(f"The features alone, without the picture's embedding, reach {without_pictures.accuracy:.0%}.")
    order = [group for group in group_order if group in ranking.groups]
    notes += cohort.notes_on(heading)
    return Findings(target=heading, noun="lid", ranking=ranking, order=order, notes=notes, related=related)


def _targets_of(cohort: Cohort, heading: str) -> dict[str, Array]:
    """Returns a column's numbers or, for words, whether each lid is in each group. Of two, the second tells all."""
    if heading in cohort.lab_numbers:
        return {heading: cohort.numbers(heading)}
    labels, groups = cohort.groups(heading)
    large = [group for group in groups if len(set(cohort.subjects[labels == group])) >= FOLDS]
    telling = large[1:] if len(groups) == len(large) == 2 else large
    return {f"{heading} being {group}": np.where(labels == "", np.nan, labels == group) for group in telling}


def _find_heading(cohort: Cohort, column: str) -> str:
    """Returns the heading of the lab's column that the user named, however they spelt it."""
    headings = {_loose_key(heading): heading for heading in cohort.lab_columns}
    heading = headings.get(_loose_key(column))
    if not heading:
        raise MeiboDeskError(f"The study has no column {column}; it has: {', '.join(headings) or 'none'}.")
    return heading


def _loose_key(heading: str) -> str:
    """Returns a key that is the same for "Clinician's grade" and "clinician_grade"."""
    return column_key(heading).replace("_s_", "_")


def _rank_for_ghosts(study: Study, records: Sequence[Record]) -> Generator[Event, None, Findings]:
    """Ranks the features of approved glands by how well they tell ghosts from normal glands."""
    scaled = all(record.details.mm_per_pixel for record in records)
    columns = [column for column in in_units(GLAND_MEASURES, scaled) if column.key in GLAND_FEATURES]
    approved = [record for record in records if Layer.GLANDS in record.approvals]
    glands: list[_GlandRow] = []
    for done, (case, result) in enumerate(measure_records(study, approved)):
        yield Progress("Measuring glands", done, len(approved))
        if isinstance(result, FileError):
            raise result
        glands += _gland_rows(result, result.details.subject or f"case {case.id}", columns)

    labels = np.array([gland.label for gland in glands])
    subjects = np.array([gland.subject for gland in glands])
    # There are only two groups, so either every row is usable or this raises an error.
    _, notes = _usable_rows(labels, subjects)
    marked_by_rule = sum(gland.marked_by_rule for gland in glands)
    if marked_by_rule:
        notes.append(f"{marked_by_rule} approved marks began as the contrast rule's, which favours contrast.")

    values_by_column = np.array([gland.features for gland in glands], float).T
    features = {column.heading: values for column, values in zip(columns, values_by_column, strict=True)}
    ranking = linear_svm(features, labels, subjects)
    return Findings(target="ghost glands", noun="gland", ranking=ranking, order=["normal", "ghost"], notes=notes)


def _gland_rows(result: LidResult, subject: str, columns: Sequence[Column[GlandResult]]) -> Iterator[_GlandRow]:
    """Yields the glands of one lid that have every feature, and are known to be ghosts or known not to be."""
    for gland in result.measures.glands:
        shape = gland.shape
        features = [column.value(GlandResult(result, gland)) for column in columns]
        if shape.ghost is None or None in features:
            continue
        label = "ghost" if shape.ghost else "normal"
        marked_by_rule = shape.ghost_origin is not None and shape.ghost_origin.source is Source.RULE
        yield _GlandRow(features, label, subject, marked_by_rule)


def _usable_rows(labels: Array, subjects: Array) -> tuple[Array, list[str]]:
    """Returns the indices of the rows whose group has a subject for each fold, and a note on the other groups.

    An empty label is no group. Raises a `MeiboDeskError` unless at least two groups are usable.
    """
    usable = []
    too_small = []
    for group in sorted(set(labels) - {""}):
        if len(set(subjects[labels == group])) >= FOLDS:
            usable.append(group)
        else:
            too_small.append(group)
    if len(usable) < 2:
        raise MeiboDeskError(f"Too little to learn from: two groups of at least {FOLDS} subjects each are needed.")
    notes = []
    if too_small:
        notes.append(f"Left out, with under {FOLDS} subjects: {', '.join(too_small[:MAX_SMALL_GROUPS_NAMED])}.")
    return np.flatnonzero(np.isin(labels, usable)), notes


def _embed_pictures(study: Study, records: Sequence[Record], device: str) -> Generator[Event, None, Array]:
    """Returns an embedding of each lid's picture, as (lids, size). They are cached in the study.

    The shipped model makes them, because it has learned from none of the lab's cases.
    """
    model = Drawer.load(device, None).lids
    cache_folder = f"embeddings-{model.info.weights_sha256[:8]}"
    embeddings = []
    for done, record in enumerate(records):
        yield Progress("Looking at the pictures", done, len(records))
        path = study.cache_path(cache_folder, f"{record.revisions[Layer.EYELID]}.npy")
        if not path.exists():
            with study.reading() as db:
                case = get_case(db, record.case_id)
                annotation = review.compose(db, record.revisions)
            write_array(path, model.embed(case_pixels(study, case), annotation.eyelid), within=study.root)
        embeddings.append(np.load(path))
    return np.array(embeddings)
