"""Where two versions of a lid differ, and the lid that is made by taking each difference from one of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import shapely

from meibodesk.differences import (
    MIN_SHARED_OF_SMALLER,
    Choices,
    Difference,
    Side,
    linked_groups,
    side_taken,
    usual_side,
)
from meibodesk.layers import BY_HAND, Layer
from meibodesk.lids.annotation import Annotation, Extent, Shape, Tracing
from meibodesk.lids.atrophy.plate import Plate
from meibodesk.lids.atrophy.rule import follow_rule, follows_rule
from meibodesk.lids.edits.basic import renumber_glands
from meibodesk.lids.geometry.raster import Outline
from meibodesk.lids.geometry.turning import rightward
from meibodesk.lids.terms import Lid
from meibodesk.wording import count_of

# Outlines that overlap by at least this IoU differ only slightly.
SLIGHT_IOU = {Layer.EYELID: 0.95, Layer.ATROPHY: 0.9, Layer.UNREADABLE: 0.9, Layer.GLANDS: 0.75}
LAYER_TITLES = {Layer.EYELID: "Eyelid", Layer.ATROPHY: "Atrophy", Layer.UNREADABLE: "Unreadable regions"}
EXTENT_WORDS = {Extent.WHOLE: "the whole lid", Extent.CENTRAL: "the central band", Extent.REGION: "a region"}
NOT_DRAWN = "not drawn"


def find_differences(first: Annotation, second: Annotation) -> list[Difference]:
    """Returns the differences: those of whole layers, and then the glands' from left to right."""
    differences = [_layer_difference(layer, first, second) for layer in LAYER_TITLES]
    differences.append(_extent_difference(first, second))
    return [*filter(None, differences), *_gland_differences(first, second)]


def _layer_difference(layer: Layer, first: Annotation, second: Annotation) -> Difference | None:
    """Compares a layer that is taken whole. Why a lid is ungradable goes with its unreadable regions."""
    if layer is Layer.ATROPHY and follows_rule(first) and follows_rule(second):
        return None  # the rule derives it from whatever else is taken
    if _content(layer, first) == _content(layer, second):
        return None
    usual = None
    is_drawn_by_both = layer in first.layers and layer in second.layers
    if is_drawn_by_both and _setting(layer, first) == _setting(layer, second):
        is_slight = _iou(first.outline(layer), second.outline(layer)) >= SLIGHT_IOU[layer]
        usual = usual_side(first.layers[layer].origin, second.layers[layer].origin) if is_slight else None
    accounts = (_describe_layer(layer, first), _describe_layer(layer, second))
    parts = (_ids_of(first.shapes(layer)), _ids_of(second.shapes(layer)))
    return Difference(layer, LAYER_TITLES[layer], accounts, parts, usual)


def _content(layer: Layer, annotation: Annotation) -> object:
    return [shape.outline for shape in annotation.shapes(layer)], _setting(layer, annotation)


def _setting(layer: Layer, annotation: Annotation) -> object:
    """Returns all that is recorded with a layer, apart from its shapes."""
    if layer is Layer.UNREADABLE:
        return annotation.ungradable
    tracing = annotation.layers.get(layer)
    if tracing is None:
        return None
    way_up = annotation.quarter_turns if layer is Layer.EYELID else None
    return tracing.extent, tracing.region, tracing.separated, way_up


def _describe_layer(layer: Layer, annotation: Annotation) -> str:
    if layer is Layer.UNREADABLE:
        if annotation.ungradable:
            return f"ungradable: {annotation.ungradable}"
        return count_of(len(annotation.shapes(layer)), "region")
    if layer not in annotation.layers:
        return NOT_DRAWN
    if not annotation.shapes(layer):
        return "none"
    area = f"{annotation.outline(layer).area:,.0f} px"
    return f"{area}, by rule" if layer is Layer.ATROPHY and follows_rule(annotation) else area


def _extent_difference(first: Annotation, second: Annotation) -> Difference | None:
    if _setting(Layer.GLANDS, first) == _setting(Layer.GLANDS, second):
        return None
    return Difference(Layer.GLANDS, "Glands traced in", (_describe_extent(first), _describe_extent(second)))


def _describe_extent(annotation: Annotation) -> str:
    glands = annotation.layers.get(Layer.GLANDS)
    if glands is None:
        return NOT_DRAWN
    return EXTENT_WORDS[glands.extent] + ("" if glands.separated else ", not separated")


def _gland_differences(first: Annotation, second: Annotation) -> Iterator[Difference]:
    """Yields a difference for each spot whose glands differ. A gland that one has cut in two is one such spot."""
    groups = linked_groups(list(first.glands), list(second.glands), _links(first.glands, second.glands))
    across = rightward(first.quarter_turns)
    groups.sort(key=lambda group: float(across @ [*group[0], *group[1]][0].outline.centroid.coords[0]))
    for ones, others in groups:
        usual = None
        if len(ones) == len(others) == 1 and _judgement(ones[0]) == _judgement(others[0]):
            if ones[0].outline == others[0].outline:
                continue
            if _iou(ones[0].outline, others[0].outline) >= SLIGHT_IOU[Layer.GLANDS]:
                usual = usual_side(ones[0].origin, others[0].origin)
        accounts = (_describe_glands(ones), _describe_glands(others))
        yield Difference(Layer.GLANDS, "Gland", accounts, (_ids_of(ones), _ids_of(others)), usual)


def _links(ones: Sequence[Shape], others: Sequence[Shape]) -> Iterator[tuple[int, int]]:
    """Yields the indices of every two glands that lie on the same spot, or began as the same gland."""
    for one_index, one in enumerate(ones):
        for other_index, other in enumerate(others):
            if one.id == other.id or _share_a_spot(one.outline, other.outline):
                yield one_index, other_index


def _share_a_spot(one: Outline, other: Outline) -> bool:
    return one.intersects(other) and one.intersection(other).area >= MIN_SHARED_OF_SMALLER * min(one.area, other.area)


def _judgement(gland: Shape) -> object:
    """Returns what has been said of a gland, apart from its outline."""
    return bool(gland.ghost), gland.given_types, gland.marks


def _describe_glands(glands: Sequence[Shape]) -> str:
    if len(glands) != 1:
        return count_of(len(glands), "gland") if glands else "none"
    (gland,) = glands
    words = [f"{gland.outline.area:,.0f} px"]
    if gland.ghost:
        words.append("ghost")
    if gland.given_types is not None:
        words += sorted(gland.given_types) or ["normal"]
    return ", ".join([*words, *sorted(gland.marks)])


def _ids_of(shapes: Sequence[Shape]) -> frozenset[str | int]:
    return frozenset(shape.id for shape in shapes)


def _iou(one: Outline, other: Outline) -> float:
    union_area = shapely.union(one, other).area
    return shapely.intersection(one, other).area / union_area if union_area else 1.0


def combine(
    versions: tuple[Annotation, Annotation],
    differences: Sequence[Difference],
    choices: Choices,
    lid: Lid | None,
    plate: Plate,
) -> Annotation:
    """Returns the lid that has each difference from its chosen side. Atrophy that the rule derived follows the rest."""
    sides = {difference: side_taken(difference, choices) for difference in differences}
    if len(set(sides.values())) < 2:
        taken = versions[next(iter(sides.values()), Side.FIRST)]
        return follow_rule(taken, taken, lid, plate)

    source_of = dict.fromkeys(LAYER_TITLES, versions[Side.FIRST])
    source_of |= {each.layer: versions[side] for each, side in sides.items() if each.layer is not Layer.GLANDS}
    layers = {layer: source.layers[layer] for layer, source in source_of.items() if layer in source.layers}
    gland_sides = {each: side for each, side in sides.items() if each.layer is Layer.GLANDS}
    if glands := _combined_glands(versions, gland_sides):
        layers[Layer.GLANDS] = glands

    way_up = source_of[Layer.EYELID].quarter_turns
    layers = {layer: replace(tracing, quarter_turns=way_up) for layer, tracing in layers.items()}
    mixed = Annotation(layers, source_of[Layer.UNREADABLE].ungradable)
    if len(set(gland_sides.values())) > 1:  # two glands may have come with one number
        mixed = renumber_glands(mixed)
    return follow_rule(source_of[Layer.ATROPHY], mixed, lid, plate)


def _combined_glands(versions: tuple[Annotation, Annotation], sides: Choices) -> Tracing | None:
    """Returns the layer of glands that these choices about it give, or None if it is not drawn."""
    if len(set(sides.values())) < 2:
        return versions[next(iter(sides.values()), Side.FIRST)].layers.get(Layer.GLANDS)
    disputed_ids = {gland_id for difference in sides for gland_id in difference.parts[Side.FIRST]}
    glands = [gland for gland in versions[Side.FIRST].glands if gland.id not in disputed_ids]
    extent_side = Side.FIRST
    for difference, side in sides.items():
        glands += [gland for gland in versions[side].glands if gland.id in difference.parts[side]]
        if not any(difference.parts):
            extent_side = side
    traced = versions[extent_side].layers.get(Layer.GLANDS)
    if traced is None and not glands:
        return None
    return replace(traced or Tracing(BY_HAND), origin=BY_HAND, shapes=tuple(glands))
