"""Putting imported layers into a case, where a person's work gives way only to a new version that was asked for."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import ANATOMY, Annotation, Tracing
from meibodesk.lids.atrophy.rule import follow_rule, follows_rule
from meibodesk.lids.geometry.raster import Size, rasterise
from meibodesk.progress import Failure, WouldReplaceWork
from meibodesk.study import cases, heads, review, revisions
from meibodesk.study.assignments import blind_assignments
from meibodesk.study.cases import Case
from meibodesk.study.doubts import add_doubt
from meibodesk.study.lid_settings import read_plate
from meibodesk.study.terms import Status
from meibodesk.workflows.importing.outlines.copies import nearly_same
from meibodesk.workflows.importing.outlines.same_pixels import are_divided_alike, with_unchanged_glands_kept
from meibodesk.workflows.importing.request import Import

# A case with one of these holds no person's work, so what is imported may take the place of what it has.
UNTOUCHED_STATUSES = (Status.NEW, Status.PREDRAWN, Status.NO_EYELID, Status.NO_TEETH)


def store_layers(
    db: Connection,
    case_id: int,
    layers: Mapping[Layer, Tracing],
    files: Mapping[Layer, Path],
    request: Import,
    from_masks: Collection[Layer],
    doubt: str = "",
) -> list[Failure]:
    """Saves imported layers as a new revision of a case, and approves them if the request says so.

    Returns a failure for each layer that was refused. `files` has the file that each layer came from, to name there.
    `doubt` is the one that the layers were exported with.
    """
    case = cases.get_case(db, case_id)
    before = revisions.annotation_at(db, case.current_id)
    accepted, refused = _accept_or_refuse(db, case, before, layers, from_masks)
    if refused:
        # What came back unchanged beside a mended layer stays the model's, or goes on following the rule.
        accepted = {layer: new for layer, new in accepted.items() if not _is_repeated(before, layer, new, case.size)}
    is_new_version = request.new_version and bool(refused)
    if (accepted or is_new_version) and (cause := blind_obstacle(db, case, request)):
        return [Failure(f"{files[next(iter(layers))]}: not imported, as {cause}")]
    if is_new_version:
        accepted |= {layer: layers[layer] for layer in refused}
        if Layer.GLANDS in refused:
            old_glands = before.layers[Layer.GLANDS]
            accepted[Layer.GLANDS] = with_unchanged_glands_kept(old_glands, layers[Layer.GLANDS], case.size)
        refused = []
    after = replace(before, layers={**before.layers, **accepted})
    if accepted:
        # A mask does not say which way up its lid lies, so the lid stays as it lay.
        quarter_turns = Annotation(accepted).quarter_turns or before.quarter_turns or case.quarter_turns
        after = after.lying_at(quarter_turns)

    revision_id = case.current_id
    if after != before:
        after = _with_rules_atrophy_renewed(db, case, before, after)
        summary = "Import masks" if layers.keys() <= set(from_masks) else "Import outlines"
        revision = revisions.Revision(case.id, case.current_id, request.person.name, Source.IMPORT, summary)
        revisions.append(db, revision, after)
        if case.doubt and _keeps_eyelid_or_glands(before, after, case.size):
            doubt = case.doubt
        add_doubt(db, revision.id, doubt)
        if case.turned_by is not Source.PERSON:
            cases.update_case(db, case.id, Source.IMPORT, quarter_turns=after.quarter_turns)
        cases.bring_back(db, case.id)
        heads.build_on_current(db, case, revision.id, undrawn=bool(after.undrawn), status=Status.IN_PROGRESS)
        revision_id = revision.id

    failures: list[Failure] = [would_replace_work(files[layer], case, f"its {layer}") for layer in refused]
    to_approve = [layer for layer in layers if layer in ANATOMY and layer not in refused]
    if request.approve and to_approve:
        if is_new_version or awaits_review(case, request) or review.needs_leads_eye(db, case):
            return [*failures, Failure(f"{files[to_approve[0]]}: {not_approved(case)}")]
        review.approve(db, review.ReviewAction(case.id, revision_id, request.person), to_approve)
    return failures


def would_replace_work(path: Path, case: Case, what: str) -> WouldReplaceWork:
    """Returns the failure for a file whose outlines or labels differ from those that a person gave the case."""
    message = (
        f"{path}: not imported, as {what} would replace a person's work on {case.name}; "
        "--new-version takes the file as the next version"
    )
    return WouldReplaceWork(message, case.name)


def blind_obstacle(db: Connection, case: Case, request: Import) -> str:
    """Says why a blind reading stands in an import's way, or returns "". An import is shared, and no reader's own."""
    readers = {assignment.person for assignment in blind_assignments(db, case.id)}
    if request.person.name in readers:
        return f"you read {case.name} blind, and the other readers would get your outlines"
    if readers and request.new_version:
        return f"{case.name} is being read blind; the lead must settle it first"
    return ""


def awaits_review(case: Case, request: Import) -> bool:
    """Says whether the case may hold a new version from an earlier run of this import, which nobody has looked at."""
    return request.new_version and case.status is Status.IN_PROGRESS


def not_approved(case: Case) -> str:
    """Says why an import has not approved a case that needs the lead's eye."""
    return f"not approved, as {case.name} has people's work that awaits review; approve it in the window"


def _accept_or_refuse(
    db: Connection, case: Case, before: Annotation, layers: Mapping[Layer, Tracing], from_masks: Collection[Layer]
) -> tuple[dict[Layer, Tracing], list[Layer]]:
    """Returns the layers to store, and those that would replace a person's work.

    An imported layer that only repeats what the case has is in neither.
    """
    signed_off = before.layers if case.status is Status.SUBMITTED else review.approvals_of(db, case.id)
    was_edited = any(revision.source is Source.PERSON for revision in revisions.history(db, case.id))
    may_extend_glands = not was_edited and Layer.GLANDS not in signed_off

    accepted = {}
    refused = []
    for layer, new in layers.items():
        old = before.layers.get(layer)
        if old is None or (layer not in signed_off and old.origin.source not in (Source.PERSON, Source.IMPORT)):
            accepted[layer] = new
            continue
        extended = None
        if layer is Layer.GLANDS and may_extend_glands:
            extended = _extended_glands(old, new, only_ghost_marks=layer in from_masks)
        if extended is not None:
            accepted[layer] = extended
        elif not _repeats(old, new, case.size) or (
            layer is Layer.GLANDS and _is_divided_differently(old, new, case.size, is_mask=layer in from_masks)
        ):
            refused.append(layer)
    return accepted, refused


def _keeps_eyelid_or_glands(before: Annotation, after: Annotation, size: Size) -> bool:
    """Says whether either layer covers the same pixels as before, so that a doubt about them still holds."""
    layers = [layer for layer in (Layer.EYELID, Layer.GLANDS) if layer in before.layers]
    return any(_repeats(before.layers[layer], after.layers[layer], size) for layer in layers)


def _with_rules_atrophy_renewed(db: Connection, case: Case, before: Annotation, after: Annotation) -> Annotation:
    """Derives the rule's atrophy again from the imported outlines, or drops it if they no longer allow that."""
    if Layer.ATROPHY not in after.layers or not follows_rule(after):
        return after
    if case.details.lid and after.eyelid and Layer.GLANDS in after.layers:
        return follow_rule(before, after, case.details.lid, read_plate(db))
    return replace(
        after, layers={layer: tracing for layer, tracing in after.layers.items() if layer is not Layer.ATROPHY}
    )


def _extended_glands(old: Tracing, new: Tracing, *, only_ghost_marks: bool) -> Tracing | None:
    """Returns glands that were imported earlier, with the further glands and the ghost marks of `new` added.

    Returns None if `new` would change anything else.
    """
    if old.origin.source is not Source.IMPORT or not (old.shapes and new.shapes):
        return None
    if not (old.separated and new.separated):
        return None

    additions = {gland.outline.wkb: gland for gland in new.shapes}
    new_origins = {gland.origin for gland in new.shapes}
    shapes = []
    for gland in old.shapes:
        repeated = additions.pop(gland.outline.wkb, None)
        if repeated is None:
            if gland.origin in new_origins:
                return None  # its file has come again, without it
        elif gland.ghost is None:
            gland = replace(gland, ghost=repeated.ghost, ghost_origin=repeated.ghost_origin)
        elif repeated.ghost not in (None, gland.ghost):
            return None
        shapes.append(gland)

    if only_ghost_marks and additions:
        return None
    first_free_number = max(gland.number for gland in shapes) + 1
    for number, added in enumerate(additions.values(), first_free_number):
        if any(nearly_same(added.outline, gland.outline) for gland in old.shapes):
            return None
        shapes.append(replace(added, number=number))
    return replace(old, shapes=tuple(shapes))


def _is_divided_differently(old: Tracing, new: Tracing, size: Size, *, is_mask: bool) -> bool:
    """Says whether glands were split, joined or had a seam moved, which may leave their pixels as they were."""
    if not (old.separated and new.separated):
        return False
    if is_mask:  # in a mask, overlapping glands have lost pixels to each other
        return len(old.shapes) != len(new.shapes)
    return not are_divided_alike(old, new, size)


def _is_repeated(before: Annotation, layer: Layer, new: Tracing, size: Size) -> bool:
    """Says whether an imported layer other than the glands has the very pixels that the case has there."""
    return layer is not Layer.GLANDS and layer in before.layers and _repeats(before.layers[layer], new, size)


def _repeats(old: Tracing, new: Tracing, size: Size) -> bool:
    """Says whether `new` covers the same pixels as `old`, and contradicts none of its ghost marks."""
    old_ghosts = {gland.number for gland in old.shapes if gland.ghost}
    for gland in new.shapes:
        was_ghost = gland.number in old_ghosts
        if gland.ghost not in (None, was_ghost):
            return False
    old_mask = rasterise([shape.outline for shape in old.shapes], size)
    new_mask = rasterise([shape.outline for shape in new.shapes], size)
    return np.array_equal(old_mask, new_mask)
