"""What a paper must say about how a study's figures were made: every rule and model that shaped one."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import sqlalchemy as sql

from meibodesk import __version__
from meibodesk.formats.model_files import INFO_FILE, Task, read_info, shipped_model
from meibodesk.layers import Layer, Origin, Source
from meibodesk.lids.annotation import ANATOMY, Annotation, Extent
from meibodesk.lids.atrophy.bare_area import (
    GAP_SLACK_SHARE,
    HIDDEN_LENGTH_SHARE,
    MAX_FILLED_GAP_SHARE,
    MIN_FILLED_GAP_SHARE,
)
from meibodesk.lids.atrophy.plate import Plate
from meibodesk.lids.atrophy.rule import MIN_PATCH_AREA_SHARE
from meibodesk.lids.measuring.gland_types import MEANINGS
from meibodesk.lids.measuring.grading import RULE_NONE_UP_TO
from meibodesk.lids.predrawing.ghosts import CLEAR_GLAND_PERCENTILE, GHOST_CONTRAST_SHARE
from meibodesk.study import runs, schema
from meibodesk.study.folder import Study
from meibodesk.study.terms import Details
from meibodesk.wording import count_of

DEFINITIONS = (
    "Percent atrophy and gland density are areas over the whole eyelid's area, without any region marked unreadable. "
    "The meiboscore follows percent atrophy by Arita's limits (none, under 33%, 33 to 66%, over 66%), and the Pult "
    "grade by steps of 25%. Gland length is the arc length of the centreline, width is area over length, tortuosity is "
    "the share of the convex hull that the gland leaves empty, and local contrast is the mean intensity less that of a "
    "10-pixel ring without glands. Central glands overlap the middle half of the eyelid's width, and a gland counts in "
    "each third of that width that it overlaps."
)
ATROPHY_RULE = (
    "the part of the tarsal plate that is bare of glands, ghosts included. Each gland was taken to go on toward the "
    f"margin by {HIDDEN_LENGTH_SHARE:.0%} of its length. Gaps between neighbours did not count, up to the lid's usual "
    f"gap plus {GAP_SLACK_SHARE:.0%} of its glands' spacing (within {MIN_FILLED_GAP_SHARE:.0%} to "
    f"{MAX_FILLED_GAP_SHARE:.0%} of the eyelid's width), nor did patches under {MIN_PATCH_AREA_SHARE:.1%} of the eyelid"
)
EARLIER_ATROPHY_RULE = (
    "MeiboDesk 0.1's rule derived the atrophy, from the glands' ends to the far edge. It left out corners and a "
    "fringe, whose size on a pre-drawn lid was chosen to suit a predicted grade, and called a total under 12% none"
)
GHOST_RULE = (
    f"a rule marked as ghosts the glands with under {GHOST_CONTRAST_SHARE:.0%} of the lid's "
    f"{CLEAR_GLAND_PERCENTILE}th percentile of local contrast"
)
_ORIGIN_PHRASES = {
    Source.MODEL: "a model's, uncorrected,",
    Source.RULE: "derived by rule",
    Source.PERSON: "drawn or corrected by a person",
    Source.IMPORT: "imported",
}
_LAYER_SUBJECTS = {Layer.EYELID: "The eyelid was", Layer.ATROPHY: "Atrophy was", Layer.GLANDS: "The glands were"}


@dataclass
class Provenance:
    """Counts of a study's lids, by how their outlines came about."""

    sources: Counter[tuple[Layer, Source]] = field(default_factory=Counter)
    approved: Counter[Layer] = field(default_factory=Counter)
    atrophy_rules: Counter[Origin] = field(default_factory=Counter)
    ghosts_by_rule: int = 0
    ghost_models: Counter[str] = field(default_factory=Counter)
    # By the rest of a sentence that begins "In so many images".
    remarks: Counter[str] = field(default_factory=Counter)

    def add(self, annotation: Annotation, approved: Iterable[Layer], is_doubted: bool) -> None:
        """Counts one lid."""
        self.approved.update(layer for layer in approved if layer in annotation.layers)
        for layer, tracing in annotation.layers.items():
            self.sources[layer, tracing.origin.source] += 1
            if layer is Layer.ATROPHY and tracing.origin.source is Source.RULE:
                self.atrophy_rules[tracing.origin] += 1
        ghost_origins = {gland.ghost_origin for gland in annotation.glands if gland.ghost_origin}
        self.ghosts_by_rule += any(origin.source is Source.RULE for origin in ghost_origins)
        self.ghost_models.update(origin.name for origin in ghost_origins if origin.source is Source.MODEL)

        glands = annotation.layers.get(Layer.GLANDS)
        remarks = {
            "no eyelid was found, and nothing was measured": annotation.no_eyelid,
            "the lid was marked ungradable, and nothing was measured": annotation.ungradable,
            "the model doubted its drawing, which nobody checked and whose figures were kept": is_doubted,
            "glands were traced and measured in only a part of the lid": glands and glands.extent is not Extent.WHOLE,
            "touching glands were not separated, so that one piece may hold several": glands and not glands.separated,
            "glands were extended to the lid margin": any(gland.completed for gland in annotation.glands),
            "a person overruled a gland's type": any(gland.given_types is not None for gland in annotation.glands),
        }
        self.remarks.update(remark for remark, applies in remarks.items() if applies)


def predrawing_models(study: Study, case_ids: Collection[int]) -> dict[str, str]:
    """Returns the names of the models that pre-drew these cases, each with the SHA-256 of its weights.

    The hash is empty for a model that the study no longer has.
    """
    hashes: dict[str, str] = {}
    for folder in [shipped_model(Task.LIDS), *runs.run_folders(study, Task.LIDS)]:
        if folder and (folder / INFO_FILE).exists():
            info = read_info(folder)
            hashes.setdefault(info.name, info.weights_sha256)

    query = sql.select(schema.revisions.c.case_id, schema.revisions.c.author).filter_by(source=Source.MODEL)
    with study.reading() as db:
        names = {author for case_id, author in db.execute(query) if case_id in case_ids}
    return {name: hashes.get(name, "") for name in sorted(names)}


def methods_paragraph(
    lids: Sequence[Details],
    provenance: Provenance,
    exclusion_reasons: Sequence[str],
    models: Sequence[str],
    grade_model: str | None,
) -> str:
    """Returns a paragraph for the methods of a paper that analyses `lids`.

    `exclusion_reasons` has one entry for each excluded image, and `models` names the models that pre-drew the lids.
    """
    sentences = [
        _material_sentence(lids),
        "Where a lid was photographed more than once at a visit, one take was used.",
        _exclusions_sentence(exclusion_reasons),
    ]
    if models:
        sentences.append(f"The model {' or '.join(models)} pre-drew outlines.")
        sentences.append("Where nobody had said whether a lid was upper or lower, the model did.")
    sentences += _sentences_on_layers(provenance)
    sentences += _sentences_on_rules(provenance)
    sentences += [f"In {_images(count)}, {remark}." for remark, count in provenance.remarks.items()]
    sentences.append(DEFINITIONS)
    types = "; ".join(f"{gland_type} if {meaning}" for gland_type, meaning in MEANINGS.items())
    sentences.append(f"By MeiboDesk's own limits, a gland is {types}.")
    if scales := sorted({lid.mm_per_pixel for lid in lids if lid.mm_per_pixel}):
        span = f"{scales[0]:g}" if len(scales) == 1 else f"from {scales[0]:g} to {scales[-1]:g}"
        sentences.append(f"The scale was {span} mm per pixel.")
    if unscaled := sum(lid.mm_per_pixel is None for lid in lids):
        sentences.append(f"The scale of {_images(unscaled)} was unknown, so their sizes are in pixels.")
    if grade_model:
        sentences.append(f"The suggested grade is the opinion of the model {grade_model}, and shaped no measurement.")
    return " ".join(sentences)


def _images(count: int) -> str:
    return count_of(count, "image")


def _sentences_on_layers(provenance: Provenance) -> list[str]:
    """Returns a sentence for each layer: where it came from, and how often it was approved."""
    sentences = []
    for layer in ANATOMY:
        counts = {source: provenance.sources[layer, source] for source in Source}
        parts = [f"{_ORIGIN_PHRASES[source]} in {_images(count)}" for source, count in counts.items() if count]
        if parts:
            approved = provenance.approved[layer]
            approval = f"approved by the lab lead in {approved:,}" if approved else "approved in none"
            sentences.append(f"{_LAYER_SUBJECTS[layer]} {' and '.join(parts)}, and {approval}.")
        else:
            sentences.append(f"{_LAYER_SUBJECTS[layer]} not drawn in any image.")
    return sentences


def _sentences_on_rules(provenance: Provenance) -> list[str]:
    sentences = []
    earlier_count = provenance.atrophy_rules.total()
    for plate in Plate:
        if count := provenance.atrophy_rules[plate.origin]:
            earlier_count -= count
            sentences.append(f"In {_images(count)}, the rule took atrophy to be {ATROPHY_RULE}. {plate.sentence}")
    if sentences:
        sentences.append(f"Where that rule drew it, atrophy up to {RULE_NONE_UP_TO}% is grade 0.")
    if earlier_count:
        sentences.append(f"In {_images(earlier_count)}, {EARLIER_ATROPHY_RULE}.")
    if provenance.ghosts_by_rule:
        sentences.append(f"In {_images(provenance.ghosts_by_rule)}, {GHOST_RULE}.")
    for name, count in provenance.ghost_models.items():
        sentences.append(f"In {_images(count)}, the model {name} marked the ghosts.")
    return sentences


def _material_sentence(lids: Sequence[Details]) -> str:
    subjects = {lid.subject for lid in lids if lid.subject}
    devices = {lid.device for lid in lids if lid.device}
    material = count_of(len(lids), "meibography image")
    if subjects:
        material += f" of {count_of(len(subjects), 'subject')}"
        if unknown_count := sum(not lid.subject for lid in lids):
            material += f" (the subject of {unknown_count:,} being unknown)"
    if devices:
        material += f" taken with {', '.join(sorted(devices))}"
    return f"We analysed {material}, using MeiboDesk {__version__}."


def _exclusions_sentence(reasons: Sequence[str]) -> str:
    if not reasons:
        return "No image was excluded."
    tally = "; ".join(f"{reason}: {count}" for reason, count in Counter(reasons).most_common())
    return f"We excluded {_images(len(reasons))} ({tally})."
