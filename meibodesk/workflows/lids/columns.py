"""The columns of the result tables: one list for exports, the window and the data dictionary.

The measurements among them come from plugins, of which MeiboDesk's own is the first. The others are in `results` and
`added_columns`.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, TypeVar, overload

import numpy as np

from meibodesk.formats.tables.spreadsheets import Value
from meibodesk.lids.measuring.measurements import LidMeasures
from meibodesk.plugins import GlandMeasurement, LidMeasurement, Number
from meibodesk.workflows.lids import added_columns, results
from meibodesk.workflows.lids.results import Column, GlandResult, LidResult
from meibodesk.workflows.plugins.offers import Measurement, columns_of_measurement, label_of
from meibodesk.workflows.plugins.registry import Registry, registry

Result = TypeVar("Result")
OWN_PREFIX = "meibodesk_"  # for an added column whose name a plugin has
_NOTHING_MEASURED = LidMeasures()


class Columns(Sequence[Column[Result]]):
    """A list of columns that is made when it is first read, so that importing it loads no plugin."""

    def __init__(self, make: Callable[[Registry], Iterable[Column[Result]]]) -> None:
        self._make = make
        self._made_for: Registry | None = None
        self._columns: list[Column[Result]] = []

    def _current(self) -> list[Column[Result]]:
        plugins = registry()
        if plugins is not self._made_for:
            self._columns = _with_distinct_names(self._make(plugins))
            self._made_for = plugins
        return self._columns

    def __iter__(self) -> Iterator[Column[Result]]:
        return iter(self._current())

    def __len__(self) -> int:
        return len(self._current())

    @overload
    def __getitem__(self, index: int) -> Column[Result]: ...

    @overload
    def __getitem__(self, index: slice) -> list[Column[Result]]: ...

    def __getitem__(self, index: int | slice) -> Column[Result] | list[Column[Result]]:
        return self._current()[index]


def _with_distinct_names(columns: Iterable[Column[Result]]) -> list[Column[Result]]:
    """Gives a prefix to each column whose name an earlier one has. Plugins' columns come before the added ones."""
    by_name: dict[str, Column[Result]] = {}
    for column in columns:
        name = OWN_PREFIX + column.name if column.name in by_name else column.name
        by_name[name] = replace(column, name=name)
    return list(by_name.values())


def _lid_measures(plugins: Registry) -> Iterator[Column[LidResult]]:
    for offer in plugins.offers(LidMeasurement):
        for name, unit, mm_power in columns_of_measurement(offer):
            yield Column(name, offer.title, unit, offer.meaning, partial(_lid_value, plugins, offer, mm_power))


def _gland_measures(plugins: Registry) -> Iterator[Column[GlandResult]]:
    yield results.GLAND_NUMBER
    for offer in plugins.offers(GlandMeasurement):
        for name, unit, mm_power in columns_of_measurement(offer):
            yield Column(name, offer.title, unit, offer.meaning, partial(_gland_value, plugins, offer, mm_power))
    yield from results.GLAND_FACTS


def _lid_value(plugins: Registry, offer: LidMeasurement, mm_power: int, lid: LidResult) -> Number:
    """Returns a lid's cell. `mm_power` is 1 for a column in mm, 2 for one in mm², and 0 for one that is not scaled."""
    if lid.measures == _NOTHING_MEASURED:
        return None
    value = _measure_safely(plugins, offer, lid.measures)
    return lid.mm(value, mm_power) if mm_power else value


def _gland_value(plugins: Registry, offer: GlandMeasurement, mm_power: int, result: GlandResult) -> Number:
    value = _measure_safely(plugins, offer, result.gland, result.lid.measures)
    return result.lid.mm(value, mm_power) if mm_power else value


def _measure_safely(plugins: Registry, offer: Measurement, *measured: Any) -> Number:
    """Calls a plugin's measurement. One that fails is reported once, and leaves its cells empty."""
    try:
        return _as_number(offer.value(*measured))
    except (Exception, SystemExit) as error:  # `plugins.calling` would take longer than most measurements do
        fault = plugins.fault_of(offer, error)
        if fault is None:
            raise
        plugins.report_fault_once(label_of(offer), f"{fault} Those cells are left empty.")
        return None


def _as_number(value: object) -> Number:
    """Returns what a plugin measured as a plain int or float, or None if it is unknown, infinite or NaN."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None:
        return None
    if not isinstance(value, (float, int, Real)):
        raise TypeError(f"a measurement is a number or None, and not a {type(value).__name__}")
    if not math.isfinite(value):
        return None
    return value if isinstance(value, int) else float(value)


def _all_lid_columns(plugins: Registry) -> Iterator[Column[LidResult]]:
    yield from results.LID_NAMES
    yield from _lid_measures(plugins)
    yield from results.LID_FACTS
    yield from added_columns.LID_FACTS
    yield from added_columns.TYPE_COUNTS
    yield results.LID_EXCLUSION
    yield results.LID_UNSETTLED


def _all_gland_columns(_: Registry) -> Iterator[Column[GlandResult]]:
    yield from results.GLAND_NAMES
    yield from GLAND_MEASURES
    yield from added_columns.GLAND_FACTS
    yield results.GLAND_EXCLUSION
    yield added_columns.GLAND_MARKS


# The measures are what the window shows of a lid or a gland, and the columns are all that an exported table has. The
# added columns come last, so that the others keep their places.
LID_MEASURES: Columns[LidResult] = Columns(lambda plugins: [*_lid_measures(plugins), *added_columns.TYPE_COUNTS])
LID_COLUMNS: Columns[LidResult] = Columns(_all_lid_columns)
GLAND_MEASURES: Columns[GlandResult] = Columns(lambda plugins: [*_gland_measures(plugins), added_columns.GLAND_TYPE])
GLAND_COLUMNS: Columns[GlandResult] = Columns(_all_gland_columns)


def in_units(columns: Iterable[Column[Result]], scaled: bool) -> list[Column[Result]]:
    """Returns the columns with each length and area once: in millimetres if `scaled`, and otherwise in pixels."""
    unwanted_unit = "px" if scaled else "mm"
    return [column for column in columns if not column.unit.startswith(unwanted_unit)]


def column_by_key(columns: Iterable[Column[Result]], key: str, *, scaled: bool = False) -> Column[Result]:
    """Returns the column that has this `Column.key`. A size is in millimetres if `scaled`, and otherwise in pixels."""
    return next(column for column in in_units(columns, scaled) if column.key == key)


def lid_row(lid: LidResult) -> dict[str, Value]:
    """Returns a lid's row of `images.csv`."""
    return {column.name: column.value(lid) for column in LID_COLUMNS}


def gland_rows(lid: LidResult) -> list[dict[str, Value]]:
    """Returns a lid's rows of `glands.csv`."""
    columns = list(GLAND_COLUMNS)
    rows = []
    for gland in lid.measures.glands:
        result = GlandResult(lid, gland)
        rows.append({column.name: column.value(result) for column in columns})
    return rows
