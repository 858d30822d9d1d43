"""Each lid's measurements, kept in the study so that views and exports of many lids need not read their pictures.

Two rows are kept. A lid's *figures* are the few numbers that charts need, and are quick to read for a whole study. Its
*measures* are all that its rows of the tables need.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Connection

from meibodesk.errors import FileError
from meibodesk.layers import Layer
from meibodesk.lids.annotation import LID_LAYERS, Annotation, Extent
from meibodesk.lids.measuring.grade_signs import GradeSigns
from meibodesk.lids.measuring.measurements import LidMeasures, measure
from meibodesk.lids.pages import Box
from meibodesk.plugins import GlandMeasurement, LidMeasurement
from meibodesk.progress import Event, Failure, Finished, Progress
from meibodesk.study import review, schema
from meibodesk.study.cases import Case, get_case
from meibodesk.study.database import StorageError, in_batches, upsert
from meibodesk.study.folder import Study
from meibodesk.study.originals import verify_original
from meibodesk.study.terms import Details
from meibodesk.workflows.lids.columns import LID_MEASURES, in_units
from meibodesk.workflows.lids.kept_measures import Document, pack_measures, unpack_measures
from meibodesk.workflows.lids.results import LidResult
from meibodesk.workflows.lids.stored import case_pixels
from meibodesk.workflows.plugins.registry import Registry, registry

METHOD_VERSION = 4  # raise it when a measurement changes, so that the kept figures are not used
# A lid's `GradeSigns` are kept, and not its suggested grade, which changes with the model. No column has such a name.
_SIGN_KEYS = tuple(f"sign of grade: {name}" for name in GradeSigns._fields)
# Two more figures that are no columns. Each is 1 where it is so, and changes what a count of glands means.
GLANDS_UNSEPARATED = "glands are not separated"
GLANDS_PARTLY_TRACED = "glands are traced in part of the lid"
LIDS_AT_ONCE = 50  # are read in one transaction, during which nobody can save
_POWER_OF_SCALE = {"mm": 1, "mm2": 2}  # by the ending of a column's name

Revisions = Mapping[Layer, str]  # the id of the revision that each layer is taken from
Version = tuple[int, Revisions]  # a case's id, and its layers' revisions
Figures = Mapping[str, float | None]  # by column name; lengths and areas are in pixels


class Keepable(NamedTuple):
    """A lid's figures and its packed measures."""

    figures: Figures
    measures: Document


class StoredLid(NamedTuple):
    """A version of a case, and its box on a page. A snapshot's box may differ from the case's."""

    case: Case
    revisions: Revisions
    box: Box | None

    @property
    def may_be_kept(self) -> bool:
        """Whether its measures are those of the case as it is today. Without a revision, its key names no case."""
        return bool(self.revisions) and self.box == self.case.page_box


class MeasuredLid(NamedTuple):
    """A lid's outlines, and what was measured of them."""

    annotation: Annotation
    measures: LidMeasures


def figures_key(revisions: Revisions) -> str:
    """Returns the key under which figures are kept: it names the method of measuring and each layer's revision."""
    revision_ids = [revisions.get(layer, "-") for layer in LID_LAYERS]
    return " ".join([_method_name(registry()), *revision_ids])


@lru_cache(1)
def _method_name(plugins: Registry) -> str:
    """Returns a text that changes whenever a plugin that measures lids comes, goes or changes its version."""
    owners = [plugins.owner(offer) for offer in plugins.offers(LidMeasurement)]
    versions = list(dict.fromkeys(f"{owner.name}={owner.version}" for owner in owners))
    # The first plugin is MeiboDesk's own. `METHOD_VERSION` stands for it, so that not every release measures again.
    return "+".join([str(METHOD_VERSION), *versions[1:]])


def _measures_key(revisions: Revisions, box: Box | None) -> str:
    corners = ",".join(map(str, box)) if box else "whole"
    return f"{figures_key(revisions)} measures {corners}"


def to_keep(measures: LidMeasures) -> Keepable:
    """Returns what is kept of a lid. That takes some measuring, so call it before a transaction begins."""
    return Keepable(_as_figures(measures), pack_measures(measures))


def keep_measures(db: Connection, revisions: Revisions, box: Box | None, keepable: Keepable) -> None:
    rows = [
        {"basis": figures_key(revisions), "values": keepable.figures},
        {"basis": _measures_key(revisions, box), "values": keepable.measures},
    ]
    upsert(db, schema.measures, rows)


def forget_figures(db: Connection) -> None:
    """Drops every kept figure, for when pictures are read differently. Each is measured again when it is needed."""
    db.execute(schema.measures.delete())


def kept_figures(db: Connection, versions: Iterable[Version]) -> list[Figures | None]:
    """Returns the figures that are kept for each version, or None for a version that has not been measured."""
    keys = [figures_key(revisions) for _, revisions in versions]
    kept: dict[str, Figures] = _read_kept(db, keys)
    kept[figures_key({})] = {}  # a lid with no revision has nothing to measure
    return [kept.get(key) for key in keys]


def _read_kept(db: Connection, keys: Iterable[str]) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for batch in in_batches(keys):
        kept.update(db.execute(schema.measures.select().where(schema.measures.c.basis.in_(batch))).all())
    return kept


def measure_each(study: Study, lids: Sequence[StoredLid]) -> Iterator[MeasuredLid | FileError]:
    """Yields each lid's outlines and measures, or else what is wrong with its stored picture.

    Measures that are not kept yet are worked out, and kept. The measures need not have the lid's pixels.
    """
    for start in range(0, len(lids), LIDS_AT_ONCE):
        batch = lids[start : start + LIDS_AT_ONCE]
        keys = [_measures_key(lid.revisions, lid.box) for lid in batch]
        with study.reading() as db:
            annotations = review.compose_each(db, [lid.revisions for lid in batch])
            kept = {} if _has_measuring_plugin() else _read_kept(db, keys)
        newly_measured = []
        for lid, annotation, key in zip(batch, annotations, keys, strict=True):
            try:
                verify_original(study, lid.case.original, lid.case.image)
                if key in kept:
                    measures = unpack_measures(kept[key], annotation)
                else:
                    measures = measure(annotation, case_pixels(study, lid.case), box=lid.box)
                    newly_measured.append((lid, to_keep(measures)))
            except FileError as error:
                yield error
            else:
                yield MeasuredLid(annotation, measures)
        _keep_if_possible(study, newly_measured)


def _has_measuring_plugin() -> bool:
    """Says whether an installed plugin measures anything. It may look at the pixels, which are not kept."""
    offers = (offer for plugin in registry().installed for offer in plugin.offers)
    return any(isinstance(offer, LidMeasurement | GlandMeasurement) for offer in offers)


def _keep_if_possible(study: Study, measured: Sequence[tuple[StoredLid, Keepable]]) -> None:
    keepable_lids = [(lid, keepable) for lid, keepable in measured if lid.may_be_kept]
    if keepable_lids:
        with suppress(StorageError), study.writing() as db:  # a read-only study is measured each time
            for lid, keepable in keepable_lids:
                keep_measures(db, lid.revisions, lid.box, keepable)


def figures_of(study: Study, versions: Sequence[Version]) -> list[Figures]:
    """Returns the figures of each version. Those that are not kept yet are measured, which reads their pictures."""
    with study.reading() as db:
        kept = kept_figures(db, versions)
    all_figures = []
    for (case_id, revisions), figures in zip(versions, kept, strict=True):
        if figures is None:
            figures = _measure_and_keep(study, case_id, revisions)
        all_figures.append(figures)
    return all_figures


def measure_versions(study: Study, versions: Sequence[Version]) -> Iterator[Event]:
    """The job that sees to it that the figures of these versions are kept."""
    for done, version in enumerate(versions):
        yield Progress("Measuring", done, len(versions))
        try:
            figures_of(study, [version])
        except FileError as error:
            yield Failure(str(error))
    yield Finished("The measurements are up to date.")


def figure_for_column(figures: Figures, name: str, mm_per_pixel: float | None) -> float | None:
    """Returns the figure for the column `name`. One in millimetres is worked out from the figure in pixels."""
    quantity, _, unit = name.rpartition("_")
    if unit not in _POWER_OF_SCALE:
        return figures.get(name)
    in_pixels = figures.get(f"{quantity}_px")
    if in_pixels is None or mm_per_pixel is None:
        return None
    return float(in_pixels * mm_per_pixel ** _POWER_OF_SCALE[unit])


def kept_signs(figures: Figures) -> GradeSigns | None:
    """Returns the signs from which a grade is suggested, if the lid has them."""
    cover, explained = (figures.get(key) for key in _SIGN_KEYS)
    return None if cover is None or explained is None else GradeSigns(cover, explained)


def _measure_and_keep(study: Study, case_id: int, revisions: Revisions) -> Figures:
    with study.reading() as db:
        case = get_case(db, case_id)
        annotation = review.compose(db, revisions)
    keepable = to_keep(measure(annotation, case_pixels(study, case), box=case.box))
    _keep_if_possible(study, [(StoredLid(case, revisions, case.page_box), keepable)])
    return keepable.figures


def _as_figures(measures: LidMeasures) -> Figures:
    # Columns read a whole result, but those in pixels use nothing of it except the measures.
    result = LidResult(image="", stem="", details=Details(), annotation=Annotation(), measures=measures, status="")
    figures = {}
    for column in in_units(LID_MEASURES, scaled=False):
        value = column.value(result)
        figures[column.name] = float(value) if isinstance(value, int | float) else None
    if measures.grade_signs:
        figures.update(zip(_SIGN_KEYS, measures.grade_signs, strict=True))
    if glands := measures.annotation.layers.get(Layer.GLANDS):
        figures[GLANDS_UNSEPARATED] = float(not glands.separated)
        figures[GLANDS_PARTLY_TRACED] = float(glands.extent is not Extent.WHOLE)
    return figures
