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
                settled = _settled(of_device, imported, depths, bits)
                names_by_white = defaultdict(list)
                for case in imported:
                    names_by_white[settled[case.original].white].append(case.name)
                for white, names in names_by_white.items():
                    events += remarks_on_depth(names, white, bits)
                events += _store(db, of_device, depths, settled, new_ids)
    return events


def _settled(
    of_device: Sequence[Case], imported: Sequence[Case], depths: Mapping[str, KeptDepth], bits: int | None
) -> dict[str, KeptDepth]:
    """Returns the depth for each of a device's originals.

    One that the user gave, now or earlier, goes to the pictures that fit in it. The others share the least that holds
    them all, which never goes down.
    """
    settled = {case.original: depths[case.original] for case in of_device}
    given_white = max((depth.white for depth in settled.values() if depth.is_given), default=0)
    if bits and all(depths[case.original].assumed.least_white <= white_of_bits(bits) for case in imported):
        given_white = white_of_bits(bits)
        settled |= {case.original: depths[case.original]._replace(is_given=False) for case in imported}

    for original, depth in settled.items():
        if not depth.is_given and depth.assumed.least_white <= given_white:
            settled[original] = KeptDepth(given_white, depth.assumed, is_given=True)
    others = {original: depth for original, depth in settled.items() if not depth.is_given}
    shared_white = max((depth.white for depth in others.values()), default=0)
    return settled | {original: depth._replace(white=shared_white) for original, depth in others.items()}


def _store(
    db: Connection,
    of_device: Sequence[Case],
    depths: Mapping[str, KeptDepth],
    settled: Mapping[str, KeptDepth],
    new_ids: Collection[int],
) -> list[Event]:
    """Stores the depths of a device's pictures, and tells the user of those whose contrast changes by it."""
    for original, depth in settled.items():
        if depth != depths[original]:
            keep_depth(db, original, depth)
    changed = [case for case in of_device if depths[case.original].white != settled[case.original].white]
    if changed:
        forget_figures(db)
    events: list[Event] = [CaseChanged(case.id) for case in changed]
    earlier = [case for case in changed if case.id not in new_ids]
    if earlier:
        white = settled[earlier[0].original].white
        images = f"{count_of(len(earlier), 'earlier image')}, such as {earlier[0].name}"
        events.append(
            Notice(f"The contrast has changed in {images}: the device's depth is now {describe_white(white)}.")
        )
    return events
