"""Having a model read pictures of a jaw, and making a draft of what it finds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.errors import MeiboDeskError
from meibodesk.jaws.fitting.result import Presence
from meibodesk.jaws.fitting.tooth_fit import fit_jaw
from meibodesk.jaws.fitting.whole_jaw import whole_shape
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.mouths import MOUTH_SHARE, UNREADABLE_MOUTH_SHARE
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.reconstruction.readout import Readout
from meibodesk.workflows.scans.drafts import OF_MOUTH, DraftJaw, DraftPicture

if TYPE_CHECKING:
    from meibodesk.models.cast.model import CastModel
    from meibodesk.models.sketch.model import SketchModel

# The networks' log odds that they have the right jaw. Below the first they are unsure, and below the second they are
# sure that the user's choice is wrong.
MIN_JAW_LOG_ODDS = 2
MIN_CHOSEN_JAW_LOG_ODDS = -3

OF_NOTHING = "next to nothing stands out from its background"


class GivenPicture(NamedTuple):
    """A picture to reconstruct from. Without an `outline` of the cast, the model finds one."""

    tones: Array
    outline: Mask | None = None
    flesh_share: float = 0


def draft_jaw(
    model: "CastModel | SketchModel",
    given: Sequence[GivenPicture],
    jaw: Jaw | None = None,
    in_mirror: bool = False,
    marks_on: int | None = None,
) -> DraftJaw:
    """Reads one picture or two, and fits a jaw to them. Without a `jaw`, the networks tell which it is.

    Unless `marks_on` gives the index of the picture that is to take marks, the one that suits them best does.
    """
    name = model.info.name
    is_sketch = model.task == "sketch"
    templates = model.network.templates.value
    if templates is None and (len(given) > 1 or jaw is Jaw.LOWER or in_mirror):
        raise MeiboDeskError(f"{name} takes only one picture, of an upper jaw from the front. Use a newer model.")

    answers = [_read(model, picture, jaw) for picture in given]
    readouts = [readout for readout, _ in answers]
    pictures = _without_repeated_view([picture for _, picture in answers])
    if marks_on is None:
        marks_on = max(range(len(pictures)), key=lambda index: _fitness_for_marks(pictures[index]))
    draft = DraftJaw(name, is_sketch, pictures, reconstruction=None, templates=templates, marks_on=marks_on)
    order = sorted(range(len(pictures)), key=lambda index: index != marks_on)
    usable = [readout for index in order if (readout := readouts[index])]
    if not usable:
        return draft
    if templates is None:
        return replace(draft, reconstruction=whole_shape(model.network.usual.value, usable[0]))

    sound = [readout for index in order if (readout := readouts[index]) and not pictures[index].fault]
    used = sound or usable[:1]
    odds = [readout.upper_log_odds for readout in used]
    fit = fit_jaw(templates.of(jaw or templates.likelier(sum(odds))), used, in_mirror)
    if not sound:
        fit = replace(fit, findings=[Presence.ASSUMED if each is Presence.SEEN else each for each in fit.findings])
    if used[0] is not readouts[marks_on]:
        fit = replace(fit, camera=None, seen_elsewhere=fit.found(Presence.SEEN))
    return replace(
        draft,
        reconstruction=fit.result() if not fit.found(Presence.ABSENT).all() else None,
        fit=fit if sound else None,
        doubt=_doubt_about_jaw(odds, jaw) if sound and len(templates.jaws) > 1 else "",
        is_mirrored=in_mirror and any(picture.aspect is not Aspect.FRONT for picture in pictures),
    )


def _read(
    model: "CastModel | SketchModel", picture: GivenPicture, jaw: Jaw | None
) -> tuple[Readout | None, DraftPicture]:
    of_mouth = DraftPicture(np.zeros(picture.tones.shape, bool), aspect=None, fault=OF_MOUTH)
    if picture.flesh_share > MOUTH_SHARE:
        return None, of_mouth
    outline = model.outline(picture.tones) if picture.outline is None else picture.outline
    readout = model.read(picture.tones, outline, jaw)
    if (readout is None or readout.doubts) and picture.flesh_share > UNREADABLE_MOUTH_SHARE:
        return None, of_mouth
    if readout is None:
        return None, DraftPicture(outline, aspect=None, fault=OF_NOTHING)
    return readout, DraftPicture(outline, readout.aspect, fault=", and ".join(readout.doubts))


def _fitness_for_marks(picture: DraftPicture) -> tuple[bool, bool]:
    """A sound occlusal view comes first, and then a picture that is of no use without marks."""
    return not picture.fault and picture.aspect is Aspect.OCCLUSAL, bool(picture.fault)


def _without_repeated_view(pictures: Sequence[DraftPicture]) -> list[DraftPicture]:
    first, *others = pictures
    if others and not first.fault and not others[0].fault and first.aspect is others[0].aspect:
        return [first, replace(others[0], fault=f"it is another {first.aspect} view, where one of each is needed")]
    return list(pictures)


def _doubt_about_jaw(upper_log_odds: Sequence[float], chosen: Jaw | None) -> str:
    """Returns why the jaw may be the other one, given each picture's log odds that it is the upper."""
    if max(upper_log_odds) > MIN_JAW_LOG_ODDS and min(upper_log_odds) < -MIN_JAW_LOG_ODDS:
        return "one picture looks like an upper jaw, and the other like a lower"
    total = sum(upper_log_odds)
    if chosen is None:
        return "it is unclear whether this is an upper or a lower jaw" if abs(total) < MIN_JAW_LOG_ODDS else ""
    for_chosen = total if chosen is Jaw.UPPER else -total
    return f"it does not look like the {chosen} jaw" if for_chosen < MIN_CHOSEN_JAW_LOG_ODDS else ""
