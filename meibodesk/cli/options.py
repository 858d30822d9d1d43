"""Arguments and options that several commands share."""

from collections.abc import Callable
from datetime import date
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from meibodesk.formats.model_files import Task
from meibodesk.formats.pictures.depth import MAX_BIT_DEPTH
from meibodesk.formats.scans.files import Units
from meibodesk.formats.tables.cells import parse_date, parse_scale
from meibodesk.formats.tables.text import parse_encoding

Parsed = TypeVar("Parsed")


class Device(StrEnum):
    """The choices of `--device`."""

    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"
    MPS = "mps"


def _option_parser(parse: Callable[[str], Parsed]) -> Callable[[str], Parsed]:
    """Makes a parser of cells fit for an option, whose fault is wrong usage."""

    def parse_option(text: str) -> Parsed:
        try:
            return parse(text)
        except ValueError as fault:
            raise typer.BadParameter(f"'{text}' {fault}") from None

    return parse_option


StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")]
OutOption = Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")]
DeviceOption = Annotated[Device, typer.Option(help="Where the model runs.")]
ModelOption = Annotated[
    Path | None, typer.Option(metavar="RUN_FOLDER", help="Another model, or a plugin's pre-drawer.")
]
ScaleOption = Annotated[
    float | None, typer.Option(parser=_option_parser(parse_scale), metavar="X", help="The size of a pixel.")
]
DayOption = Annotated[
    date | None,
    typer.Option(
        "--date",
        parser=_option_parser(partial(parse_date, order=None)),
        metavar="DATE",
        help="Without it, the one that the files give, or else today.",
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(parser=_option_parser(parse_encoding), metavar="NAME", help="Of a table that is not Unicode: gbk, …"),
]
BitDepthOption = Annotated[
    int | None, typer.Option(min=8, max=MAX_BIT_DEPTH, metavar="N", help="The camera's, if its files do not state it.")
]
TaskOption = Annotated[Task, typer.Option(help="What the model does.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]
ApprovedOption = Annotated[bool, typer.Option("--approved", help="Leave out what is not approved.")]
SnapshotOption = Annotated[str | None, typer.Option(metavar="NAME", help="The study as this snapshot froze it.")]
UnitsOption = Annotated[Units | None, typer.Option(help="Of the scans, if they do not look like millimetres.")]
