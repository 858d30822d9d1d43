"""Merging the files that were found for one picture, and deciding what each of their outlines is."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import shapely

from meibodesk.formats.outlines import flags
from meibodesk.formats.outlines.areas import transform_outline
from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.formats.pictures.images import StoredFrame, read_frame
from meibodesk.formats.pictures.orientation import ALREADY_UPRIGHT
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.roles import guess_layers
from meibodesk.workflows.importing.outlines.copies import doubt_near_copies, without_copies
from meibodesk.workflows.importing.outlines.holes import cut_holes
from meibodesk.workflows.importing.outlines.labels import FoundSet, Labels
from meibodesk.workflows.importing.outlines.matching import Target
from meibodesk.workflows.importing.outlines.placing import FileRemark, PlacedOutline, Placement


def place(target: Target, sets: Sequence[FoundSet], labels: Labels, roles: Mapping[str, OutlineRole]) -> Placement:
    """Gives every outline that was found for a picture its role.

    The role is the user's choice for that outline (`roles`, by `PlacedOutline.id`), or else that of its label.
    Where the label does not tell, the role is guessed from the outline's shape and position.
    """
    placement = Placement([found_set.path for found_set in sets], marks_ghosts=labels.marks_ghosts)
    if not sets:
        return placement
    frame = read_frame(target.path)
    has_export = any(flags.EXPORTED in found_set.content.flags for found_set in sets)
    for found_set in sets:
        placement.unused += [FileRemark(found_set.path, thing) for thing in found_set.content.unusable]
        drawn_on = found_set.content.size
        if found_set.embedded and has_export:
            placement.unused.append(FileRemark(found_set.path, "its overlay, as exported outlines lie beside it"))
        elif drawn_on and drawn_on not in (frame.size, frame.stored):
            cause = f"it was drawn on an image of {_sides(drawn_on)}, but {target.name} is {_sides(frame.size)}"
            placement.faults.append(FileRemark(found_set.path, cause))
        else:
            _add_set(placement, found_set, frame, labels, roles)
    cut_holes(placement)
    distinct = doubt_near_copies(without_copies(placement.placed))
    placement.placed = _with_guessed_roles(distinct, frame.size)
    return placement


def _sides(size: Size) -> str:
    return f"{size.width} x {size.height}"


def _add_set(
    placement: Placement, found_set: FoundSet, frame: StoredFrame, labels: Labels, roles: Mapping[str, OutlineRole]
) -> None:
    """Adds one file's outlines to the placement, upright and with the roles that the user or their labels give."""
    placement.flags |= found_set.content.flags & flags.KNOWN_FLAGS
    picture_area = shapely.box(0, 0, frame.size.width, frame.size.height)
    to_upright = frame.to_upright if _was_drawn_unrotated(found_set, frame) else None
    for index, (roi, label) in enumerate(zip(found_set.content.rois, found_set.labels, strict=True)):
        outline_id = f"{found_set.path.absolute()}:{found_set.index}:{index}"
        text = roi.label or roi.name
        chosen_role = roles.get(outline_id) or labels.choice(label.key, text)
        role = chosen_role or labels.roles[label.key]
        if role is OutlineRole.SKIP and not chosen_role:
            kind = "unknown label" if label.is_unknown else "label"
            placement.unused.append(FileRemark(found_set.path, f"the {kind} '{text}'"))

        doubt = found_set.doubt
        if outline_id in roles or role is OutlineRole.SKIP:
            doubt = ""
        elif not doubt and label.is_unknown and not chosen_role:
            doubt = "its name is no known label"

        if to_upright is not None:
            roi = replace(roi, outline=transform_outline(roi.outline, to_upright))
        placed = PlacedOutline(outline_id, found_set.path, roi, label.key, role, doubt=doubt)
        if roi.outline.intersects(picture_area) or flags.EXPORTED in found_set.content.flags:
            placement.placed.append(placed)
        else:
            placement.unused.append(FileRemark(found_set.path, f"'{placed.title}', which lies outside the image"))


def _was_drawn_unrotated(found_set: FoundSet, frame: StoredFrame) -> bool:
    """Says whether the outlines were drawn on the picture as it is stored, without its EXIF rotation."""
    if frame.orientation == ALREADY_UPRIGHT or not found_set.content.rois:
        return False
    if found_set.content.size and frame.size != frame.stored:
        return found_set.content.size == frame.stored
    if found_set.upright:
        return False
    # The file's program ignores the rotation. Believe that, unless the outlines fit the upright picture better.
    _, _, right, bottom = shapely.total_bounds([roi.outline for roi in found_set.content.rois])
    reach = np.array([bottom, right])  # in the order of a `Size`
    beyond_stored = np.maximum(reach - frame.stored, 0).sum()
    beyond_upright = np.maximum(reach - frame.size, 0).sum()
    return bool(beyond_stored <= beyond_upright)


def _with_guessed_roles(outlines: list[PlacedOutline], size: Size) -> list[PlacedOutline]:
    """Returns the outlines with every role of GUESS replaced by the role that the outline's shape suggests."""
    unnamed = [placed.roi.outline for placed in outlines if placed.role is OutlineRole.GUESS]
    named = [(placed.layer, placed.roi.outline) for placed in outlines if placed.layer is not None]
    guesses = iter(guess_layers(unnamed, named, size))
    decided = []
    for placed in outlines:
        if placed.role is OutlineRole.GUESS:
            guess = next(guesses)
            placed = replace(
                placed, role=flags.ROLE_BY_LAYER[guess.layer], guessed=True, doubt=guess.doubt or placed.doubt
            )
        decided.append(placed)
    return decided
