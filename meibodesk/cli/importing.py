"""The command that brings files into a study."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from meibodesk.cli.console import follow, run
from meibodesk.cli.options import BitDepthOption, EncodingOption, ScaleOption, StudyArgument, UnitsOption
from meibodesk.formats.masks.readings import MASK_ROLES, MaskValue, parse_mask_value
from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.formats.tables.cells import DateOrder
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Extent
from meibodesk.study.people import command_user
from meibodesk.study.terms import Split
from meibodesk.workflows.importing.request import Import, MaskFrame

commands = typer.Typer()
ROLE_NAMES = ", ".join(OutlineRole)
MasksOption = Annotated[Path | None, typer.Option(metavar="DIR", help="Masks, matched to the images by stem.")]


class TracedChoice(StrEnum):
    """The choices of `--traced`: the extents that need no outline of their own."""

    WHOLE = Extent.WHOLE.value
    CENTRAL = Extent.CENTRAL.value


@commands.command("import")
def import_(
    study: StudyArgument,
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH...", help="Images, outlines, scans or folders.")
    ] = None,
    eyelid_masks: MasksOption = None,
    atrophy_masks: MasksOption = None,
    gland_masks: MasksOption = None,
    mask_value: Annotated[
        list[str] | None,
        typer.Option(metavar="VALUE=ROLE", help=f"What a mask's number or #rrggbb marks: {', '.join(MASK_ROLES)}."),
    ] = None,
    mask_frame: Annotated[
        MaskFrame | None, typer.Option(help="How images with an EXIF rotation lay under their masks, if unclear.")
    ] = None,
    table: Annotated[Path | None, typer.Option(metavar="FILE", help="CSV or xlsx about images or subjects.")] = None,
    gland_table: Annotated[Path | None, typer.Option(metavar="FILE", help="Columns image, gland and ghost.")] = None,
    pattern: Annotated[str | None, typer.Option(help="Of the file names: {subject}_{date}_{eye}_{lid}*")] = None,
    dates: Annotated[DateOrder | None, typer.Option(help="How to read a date such as 03/04/2025.")] = None,
    encoding: EncodingOption = None,
    mm_per_pixel: ScaleOption = None,
    camera: Annotated[str | None, typer.Option(metavar="NAME", help="The device that took the images.")] = None,
    bit_depth: BitDepthOption = None,
    traced: Annotated[TracedChoice, typer.Option(help="Where the glands were traced.")] = TracedChoice.WHOLE,
    split: Annotated[Split | None, typer.Option(help="The split of these images' subjects.")] = None,
    approve: Annotated[bool, typer.Option("--approve", help="Approve the outlines and labels, to train on.")] = False,
    new_version: Annotated[
        bool, typer.Option("--new-version", help="Outlines for a case that has work become its next version.")
    ] = False,
    units: UnitsOption = None,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=ROLE", help=f"What outlines so named are: {ROLE_NAMES}."),
    ] = None,
    preview: Annotated[bool, typer.Option("--preview", help="Only say what the outlines would be taken for.")] = False,
) -> None:
    """Add images, outlines, masks, scans and tables to a study, which is created if need be.

    ImageJ, QuPath, LabelMe, COCO and CVAT files are found beside their images, or can be named. An exported
    folder brings its masks and tables.
    """
    if not paths and not table and not gland_table:
        raise typer.BadParameter("name the images or scans, or a table, to import")
    mask_options = {Layer.EYELID: eyelid_masks, Layer.ATROPHY: atrophy_masks, Layer.GLANDS: gland_masks}
    request = Import(
        paths=paths or [],
        person=command_user(study),
        masks={layer: folder for layer, folder in mask_options.items() if folder},
        mask_values=_parse_mask_values(mask_value or []),
        mask_frame=mask_frame,
        table=table,
        gland_table=gland_table,
        dates=dates,
        encoding=encoding,
        mm_per_pixel=mm_per_pixel,
        device=camera,
        bit_depth=bit_depth,
        traced=Extent(traced),
        split=split,
        approve=approve,
        new_version=new_version,
        pattern=pattern,
        units=units,
        labels=dict(_parse_label(text) for text in label or ()),
    )
    if preview:
        from meibodesk.workflows.importing.importer import preview_import  # other commands start sooner without it

        follow(preview_import(study, request))
    else:
        run(study, request)


def _parse_mask_values(texts: list[str]) -> list[MaskValue]:
    """Reads all the values of `--mask-value`, such as "2=gland"."""
    values: dict[str, MaskValue] = {}
    for text in texts:
        try:
            parsed = parse_mask_value(text)
        except ValueError as fault:
            raise typer.BadParameter(f"'{text}' {fault}", param_hint="--mask-value") from None
        if values.setdefault(parsed.value, parsed) != parsed:
            raise typer.BadParameter(f"{parsed.value} is given two roles", param_hint="--mask-value")
    if values and all(role is OutlineRole.SKIP for _, role in values.values()):
        raise typer.BadParameter("name what is marked too, as in 0=eyelid", param_hint="--mask-value")
    return list(values.values())


def _parse_label(text: str) -> tuple[str, OutlineRole]:
    """Reads one value of `--label`, such as "weak=ghost"."""
    name, equals_sign, role_text = text.rpartition("=")
    role = role_text.strip().casefold()
    if not equals_sign or role not in list(OutlineRole):
        raise typer.BadParameter(f"'{text}' is not NAME=ROLE with one of: {ROLE_NAMES}", param_hint="--label")
    return name, OutlineRole(role)
