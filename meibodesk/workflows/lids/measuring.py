"""Each lid's measurements, kept in the study so that views of many lids need not read their pictures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from sqlalchemy import Connection

from meibodesk.errors import FileError
from meibodesk.layers import Layer
from meibodesk.lids.annotation import LID_LAYERS, Annotation
from meibodesk.lids.measuring.grade_signs import GradeSigns
from meibodesk.lids.measuring.measurements import LidMeasures, measure
from meibodesk.plugins import LidMeasurement
from meibodesk.progress import Event, Failure, Finished, Progress
from meibodesk.study import review, schema
from meibodesk.study.cases import get_case
from meibodesk.study.database import StorageError, in_batches, upsert
from meibodesk.study.folder import Study
from meibodesk.study.terms import Details
from meibodesk.workflows.lids.columns import LID_MEASURES, in_units
from meibodesk.workflows.lids.results import LidResult
from meibodesk.workflows.lids.stored import case_pixels
from meibodesk.workflows.plugins.registry import Registry, registry

METHOD_VERSION = 3  # raise it when a measurement changes, so that the kept figures are not used
# A lid's `GradeSigns` are kept, and not its suggested grade, which changes with the model. No column has such a name.
_SIGN_KEYS = tuple(f"sign of grade: {name}" for name in GradeSigns._fields)
_POWER_OF_SCALE = {"mm": 1, "mm2": 2}  # by the ending of a column's name

Revisions = Mapping[Layer, str]  # the id of the revision that each layer is taken from
Version = tuple[int, Revisions]  # a case's id, and its layers' revisions
Figures = Mapping[str, float | None]  # by column name; lengths and areas are in pixels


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


def keep_measures(db: Connection, revisions: Revisions, measures: LidMeasures) -> None:
    upsert(db, schema.measures, [{"basis": figures_key(revisions), "values": _as_figures(measures)}])


def forget_figures(db: Connection) -> None:
    """Drops every kept figure, for when pictures are read differently. Each is measured again when it is needed."""
    db.execute(schema.measures.delete())


def kept_figures(db: Connection, versions: Iterable[Version]) -> list[Figures | None]:
    """Returns the figures that are kept for each version, or None for a version that has not been measured."""
    keys = [figures_key(revisions) for _, revisions in versions]
    kept: dict[str, Figures] = {figures_key({}): {}}  # a lid with no revision has nothing to measure
    for batch in in_batches(keys):
        query = schema.measures.select().where(schema.measures.c.basis.in_(batch))
        kept.update(db.execute(query).all())
    return [kept.get(key) for key in keys]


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
    measures = measure(annotation, case_pixels(study, case), box=case.box)
    with suppress(StorageError), study.writing() as db:  # a read-only study is measured each time
        keep_measures(db, revisions, measures)
    return _as_figures(measures)


def _as_figures(measures: LidMeasures) -> Figures:
    # Columns read a whole result, but those in pixels use nothing of it except the measures.
    result = LidResult(image="", stem="", details=Details(), annotation=Annotation(), measures=measures, status="")
    figures = {}
    for column in in_units(LID_MEASURES, scaled=False):
        value = column.value(result)
        figures[column.name] = float(value) if isinstance(value, int | float) else None
    if measures.grade_signs:
        figures.update(zip(_SIGN_KEYS, measures.grade_signs, strict=True))
    return figures
