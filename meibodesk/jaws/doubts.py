"""Why a model's labels of a jaw are not to be trusted. Lengths are millimetres."""

import numpy as np

from meibodesk.arrays import Array, lengths
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.measurements import ToothMeasures, main_pieces, measure_jaw
from meibodesk.jaws.numbering import Jaw, place_of
from meibodesk.jaws.scan import Scan
from meibodesk.jaws.usual_arch import MIN_TEETH, upper_log_odds, usual_crowns
from meibodesk.wording import some_of

# No tooth of 3D-IOSSeg's `train` jaws, as people labelled them, comes near these.
MAX_PIECES_APART_MM = 8
MAX_TOOTH_WIDTH_MM = 15.5
MAX_OFF_THE_ARCH_MM = 11
CANINE_WIDTHS_MM = (17, 48)
MIN_JAW_LOG_ODDS = -3
# A jaw is doubted if the model is this unsure of so many numbers.
UNSURE = 0.7
MAX_UNSURE_TEETH = 1


def doubt_on_jaw(scan: Scan, labelling: Labelling) -> str:
    """Returns sentences on what is implausible about the labels of a scan in millimetres, or nothing."""
    if not labelling.teeth or labelling.matrix is None or labelling.jaw is None:
        return ""
    if len(labelling.teeth) < MIN_TEETH:
        return "So few teeth were found that their numbers and the jaw are guesses."
    posed = labelling.apply_sculpting(scan).moved(labelling.matrix)
    measures = measure_jaw(posed, labelling)
    places = np.array([place_of(number) for number in labelling.teeth])
    usual = usual_crowns(labelling.jaw, places).tips
    strays = [tooth for tooth, spot in zip(measures.teeth, usual, strict=True) if _is_off_the_arch(tooth, spot)]
    findings = {
        "One number is on two teeth": [tooth.number for tooth in measures.teeth if _is_two(posed, labelling, tooth)],
        "Far from where such a tooth stands": [tooth.number for tooth in strays],
    }
    unsure = [number for number in labelling.teeth if (labelling.parts[number].certainty or 1) < UNSURE]
    if len(unsure) > MAX_UNSURE_TEETH:
        findings["The model is unsure of these numbers"] = unsure

    sentences = [f"{text}: {some_of(list(map(str, numbers)))}." for text, numbers in findings.items() if numbers]
    middles = np.array([posed.vertices[labelling.vertices_of(number)].mean(axis=0) for number in labelling.teeth])
    log_odds = upper_log_odds(places, middles) * (1 if labelling.jaw is Jaw.UPPER else -1)
    if log_odds < MIN_JAW_LOG_ODDS:
        sentences.append(f"The teeth are not spaced as {labelling.jaw} teeth are.")
    canines = measures.arch_widths.get("canine")
    if canines is not None and not CANINE_WIDTHS_MM[0] <= canines <= CANINE_WIDTHS_MM[1]:
        sentences.append(f"The canines are {canines:.0f} mm apart.")
    return " ".join(sentences)


def _is_off_the_arch(tooth: ToothMeasures, usual_tip: Array) -> bool:
    return bool(lengths((tooth.middle - usual_tip) * [1, 0, 1]) > MAX_OFF_THE_ARCH_MM)


def _is_two(posed: Scan, labelling: Labelling, tooth: ToothMeasures) -> bool:
    pieces = main_pieces(posed, labelling.vertices_of(tooth.number))
    middles = np.array([posed.vertices[piece].mean(axis=0) for piece in pieces])
    return bool(lengths(np.ptp(middles, axis=0)) > MAX_PIECES_APART_MM or (tooth.width or 0) > MAX_TOOTH_WIDTH_MM)
