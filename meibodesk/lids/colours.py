"""The colours of outlines, on screen and on paper: close to Okabe and Ito's, which colour-blind readers can tell apart."""

from meibodesk.lids.annotation import Layer, Shape

LAYER_COLOURS = {
    Layer.EYELID: "#56b4e9",
    Layer.ATROPHY: "#d55e00",
    Layer.GLANDS: "#ffd400",
    Layer.UNREADABLE: "#bbbbbb",
}
GHOST_COLOUR = "#cc79a7"
# Neighbours differ, so that a fused or a broken gland shows at a glance.
GLAND_COLOURS = ("#ffd400", "#00b37e", "#2f8cff")


def colour_of(layer: Layer, shape: Shape) -> str:
    if layer is not Layer.GLANDS:
        return LAYER_COLOURS[layer]
    return GHOST_COLOUR if shape.ghost else GLAND_COLOURS[shape.number % len(GLAND_COLOURS)]
