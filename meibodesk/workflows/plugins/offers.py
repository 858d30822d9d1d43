"""What makes a plugin's offer well formed, and which names and titles it takes up."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from meibodesk.formats.outlines.interface import StreamedFormat
from meibodesk.plugins import (
    ClickAssistant,
    GlandMeasurement,
    LidMeasurement,
    Offer,
    OutlineFormat,
    PreDrawer,
    Task,
    TrainingRecipe,
)
from meibodesk.workflows.lids import results
from meibodesk.workflows.training.tasks import description_of

Measurement = GlandMeasurement | LidMeasurement

# What messages call each kind of offer.
KIND_NAMES: dict[type, str] = {
    PreDrawer: "pre-drawer",
    ClickAssistant: "click assistant",
    GlandMeasurement: "gland measurement",
    LidMeasurement: "lid measurement",
    OutlineFormat: "format",
    StreamedFormat: "format",
    TrainingRecipe: "recipe",
}
MAX_NAME_LENGTH = 40

# Columns that only the exported tables have, and the values of `export --format` that are no formats of outlines.
_EXPORTED_LID_COLUMNS = (
    "subject",
    "counted",
    "excluded",
    "visit_day",
    "lids",
    "meiboscore_sum_od",
    "meiboscore_sum_os",
)
_EXPORTED_GLAND_COLUMNS = ("subject",)
_OTHER_EXPORT_FORMATS = ("masks", "tables", "scans")


class MeasurementColumn(NamedTuple):
    """One column of a measurement. Its value is multiplied by the millimetres per pixel, to this `power`."""

    name: str
    unit: str
    power: int = 0


def columns_of_measurement(offer: Measurement) -> list[MeasurementColumn]:
    """Returns a measurement's columns. A length or an area has two: one in pixels, and one in millimetres."""
    in_pixels = MeasurementColumn(f"{offer.name}_px", "px")
    if offer.unit == "px":
        return [in_pixels, MeasurementColumn(f"{offer.name}_mm", "mm", power=1)]
    if offer.unit == "px²":
        return [in_pixels, MeasurementColumn(f"{offer.name}_mm2", "mm²", power=2)]
    return [MeasurementColumn(offer.name, offer.unit)]


def label_of(offer: Offer) -> str:
    """Returns the offer's kind and name, such as "pre-drawer ridges"."""
    return f"{KIND_NAMES[type(offer)]} {offer.name}"


def check_offer(offer: Offer) -> None:
    """Raises a `ValueError` if the offer is ill formed. Its message is to follow the plugin's name."""
    if type(offer) not in KIND_NAMES:
        raise ValueError(f"it offers a {type(offer).__name__}, which is not in the interface")
    _check_name(offer)
    if not offer.title.strip():
        raise ValueError(f"its {label_of(offer)} has no title")

    match offer:
        case GlandMeasurement() | LidMeasurement():
            _check_measurement(offer)
        case ClickAssistant():
            _check_assistant(offer)
        case OutlineFormat():
            _check_format(offer)
        case TrainingRecipe():
            _check_recipe(offer)


def _check_name(offer: Offer) -> None:
    # A measurement's name heads a column, and any other is typed on the command line.
    joiner = "_" if isinstance(offer, Measurement) else "-"
    if not re.fullmatch(f"[a-z][a-z0-9{joiner}]*", offer.name) or len(offer.name) > MAX_NAME_LENGTH:
        raise ValueError(f"the name '{offer.name}' is not up to {MAX_NAME_LENGTH} small letters, digits and '{joiner}'")


def _check_measurement(offer: Measurement) -> None:
    """Refuses a size that MeiboDesk could not convert: it alone knows the scale, and adds the unit to the name."""
    is_other_size = offer.unit.startswith(("px", "mm")) and offer.unit not in ("px", "px²")
    if is_other_size or offer.name.endswith(("_px", "_mm", "_mm2")):
        raise ValueError(f"its {label_of(offer)} must give a size in px or px², and leave the unit out of its name")


def _check_assistant(offer: ClickAssistant) -> None:
    if offer.instant and offer.download:
        raise ValueError(f"its {label_of(offer)} has a download, and so cannot be instant")


def _check_format(offer: OutlineFormat) -> None:
    if offer.read:
        well_formed = all(re.fullmatch(r"\.[a-z0-9]+", suffix) for suffix in offer.suffixes)
        if not offer.suffixes or not well_formed:
            raise ValueError(f"its {label_of(offer)} needs suffixes in small letters, such as ('.txt',)")
    if offer.write and not offer.file_name:
        raise ValueError(f"its {label_of(offer)} needs a file name to write to")
    re.compile(offer.signature)  # A bad pattern should fail here, and not in the middle of an import.


def _check_recipe(offer: TrainingRecipe) -> None:
    if offer.task not in list(Task):
        raise ValueError(f"its {label_of(offer)} is for '{offer.task}', which is not a task")
    built_in_names = [recipe.name for recipe in description_of(offer.task).recipes]
    if offer.based_on is not None and offer.based_on not in built_in_names:
        raise ValueError(f"its {label_of(offer)} is based on '{offer.based_on}', which {offer.task} does not have")


def claims_of(offer: Offer) -> list[str]:
    """Returns the names and the title that no other offer may have, each in words for an error message."""
    kind = KIND_NAMES[type(offer)]
    names = [offer.name]
    if isinstance(offer, Measurement):
        names = [variant.name for variant in columns_of_measurement(offer)]
    elif isinstance(offer, TrainingRecipe):
        kind = f"{offer.task} {kind}"  # two tasks may each have a recipe of one name
    return _claims(kind, names, titles=[offer.title])


def reserved_claims() -> list[str]:
    """Returns the claims of the tables' columns that are no measurements, and of the exports that are no outlines."""
    lid_columns = [*results.LID_NAMES, *results.LID_FACTS]
    gland_columns = [*results.GLAND_NAMES, results.GLAND_NUMBER, *results.GLAND_FACTS]
    lid_claims = _claims(
        KIND_NAMES[LidMeasurement],
        names=[*_EXPORTED_LID_COLUMNS, *(column.name for column in lid_columns)],
        titles=[column.title for column in lid_columns],
    )
    gland_claims = _claims(
        KIND_NAMES[GlandMeasurement],
        names=[*_EXPORTED_GLAND_COLUMNS, *(column.name for column in gland_columns)],
        titles=[column.title for column in gland_columns],
    )
    format_claims = _claims(KIND_NAMES[OutlineFormat], names=_OTHER_EXPORT_FORMATS, titles=[])
    return lid_claims + gland_claims + format_claims


def _claims(kind: str, names: Iterable[str], titles: Iterable[str]) -> list[str]:
    return [f"{kind} name '{name}'" for name in names] + [f"{kind} title '{title}'" for title in titles]
