"""Settling the bit depth of an import's pictures with that of the study's other pictures from their devices."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence

from sqlalchemy import Connection

from meibodesk.formats.pictures.depth import describe_white, white_of_bits
from meibodesk.progress import CaseChanged, Event, Notice
from meibodesk.study import cases
from meibodesk.study.cases import Case
from meibodesk.study.depths import KeptDepth, all_depths, keep_depth
from meibodesk.study.folder import Study
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.lids.bit_depths import device_key, remarks_on_depth
from meibodesk.workflows.lids.measuring import forget_figures


def settle_depths(
    study: Study, imported_ids: Collection[int], new_ids: Collection[int], bits: int | None
) -> list[Event]:
    """Gives one white to all pictures of each device from which pictures of no stated depth were imported.

    `new_ids` are the imported cases that the study lacked. `bits` is the depth that the user gave, if any.
    """
    events: list[Event] = []
    with study.writing() as db:
        depths = all_depths(db)
        by_device: dict[Hashable, list[Case]] = defaultdict(list)
        for case in cases.all_cases(db, Kind.IMAGE) if depths else ():
            if case.original in depths:
                by_device[device_key(depths[case.original].assumed, case.size, case.details.device)].append(case)

        for of_device in by_device.values():
            imported = [case for case in of_device if case.id in imported_ids]
            if imported:
                white = _white_of_device(of_device, depths, bits)
                events += remarks_on_depth([case.name for case in imported], white, bits)
                events += _apply_white(db, of_device, depths, white, new_ids)
    return events


def _white_of_device(of_device: Sequence[Case], depths: Mapping[str, KeptDepth], bits: int | None) -> float:
    """Returns the white that the user gave, if it holds every picture. Otherwise a device's white never goes down."""
    kept = [depths[case.original] for case in of_device]
    if bits:
        return max(white_of_bits(bits), *(depth.assumed.least_white for depth in kept))
    return max(depth.white for depth in kept)


def _apply_white(
    db: Connection, of_device: Sequence[Case], depths: Mapping[str, KeptDepth], white: float, new_ids: Collection[int]
) -> list[Event]:
    """Stores a device's white for its pictures, and tells the user of those whose contrast changes by it."""
    changed = [case for case in of_device if depths[case.original].white != white]
    for case in changed:
        keep_depth(db, case.original, depths[case.original]._replace(white=white))
    if changed:
        forget_figures(db)
    events: list[Event] = [CaseChanged(case.id) for case in changed]
    earlier = [case for case in changed if case.id not in new_ids]
    if earlier:
        images = f"{count_of(len(earlier), 'earlier image')}, such as {earlier[0].name}"
        events.append(
            Notice(f"The contrast has changed in {images}: the device's depth is now {describe_white(white)}.")
        )
    return events
