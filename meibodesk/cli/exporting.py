"""The command that writes a study's results out."""

from enum import StrEnum
from typing import Annotated

import typer

from meibodesk.cli.console import run
from meibodesk.cli.options import ApprovedOption, OutOption, SnapshotOption, StudyArgument
from meibodesk.workflows.exporting.requests import Export, ExportScans, ExportTables
from meibodesk.workflows.plugins.formats import outline_formats

commands = typer.Typer()


class Layout(StrEnum):
    """The choices of `export --format` that are not formats of outlines."""

    MASKS = "masks"
    TABLES = "tables"
    SCANS = "scans"


@commands.command()
def export(
    study: StudyArgument,
    out: OutOption,
    format_name: Annotated[
        str,
        typer.Option(
            "--format", metavar="NAME", help="masks, imagej, labelme, coco, geojson, scans, tables, or a plugin's."
        ),
    ] = Layout.MASKS,
    approved: ApprovedOption = False,
    with_images: Annotated[bool, typer.Option("--with-images", help="Copy the images too.")] = False,
    snapshot: SnapshotOption = None,
    de_identify: Annotated[bool, typer.Option("--de-identify", help="Tables, masks and images without names.")] = False,
    with_excluded: Annotated[
        bool, typer.Option("--with-excluded", help="Write the images or meshes of excluded cases too.")
    ] = False,
    keep_column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column that --de-identify is to keep. Repeatable.")
    ] = None,
    drop_column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column that --de-identify is to leave out. Repeatable.")
    ] = None,
    readings: Annotated[bool, typer.Option("--readings", help="Add a table of each blind reader's work.")] = False,
) -> None:
    """Write each case's approved outlines or labels, or else its newest."""
    writable_formats = [name for name, outline_format in outline_formats().items() if outline_format.write]
    choices = [*Layout, *writable_formats]
    if format_name not in choices:
        raise typer.BadParameter(f"'{format_name}' is not one of: {', '.join(choices)}", param_hint="--format")
    if format_name != Layout.TABLES and (snapshot or de_identify):
        raise typer.BadParameter("--snapshot and --de-identify go with --format tables")
    if readings and format_name != Layout.TABLES:
        raise typer.BadParameter("--readings goes with --format tables")
    if (keep_column or drop_column) and not de_identify:
        raise typer.BadParameter("--keep-column and --drop-column go with --de-identify")
    if with_excluded and format_name == Layout.TABLES:
        raise typer.BadParameter("--with-excluded does not go with --format tables")
    if with_excluded and format_name != Layout.SCANS and not with_images:
        raise typer.BadParameter("--with-excluded goes with --with-images or --format scans")

    if format_name == Layout.TABLES:
        request = ExportTables(
            out,
            snapshot=snapshot,
            approved_only=approved,
            de_identify=de_identify,
            keep_columns=tuple(keep_column or ()),
            drop_columns=tuple(drop_column or ()),
            readings=readings,
        )
        run(study, request)
    elif format_name == Layout.SCANS:
        run(study, ExportScans(out, approved_only=approved, with_excluded=with_excluded))
    else:
        outline_format = None if format_name == Layout.MASKS else format_name
        run(study, Export(out, approved, with_images, format=outline_format, with_excluded=with_excluded))
