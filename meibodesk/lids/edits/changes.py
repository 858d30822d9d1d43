"""Saying in words what an edit did to a lid's shapes."""

from meibodesk.layers import Layer
from meibodesk.lids.annotation import LID_LAYERS, Annotation, Shape
from meibodesk.wording import some_of

NAMES_OF_WHOLE_LAYERS = {Layer.EYELID: "the eyelid", Layer.ATROPHY: "atrophy", Layer.UNREADABLE: "an unreadable region"}


def describe_changes(before: Annotation, after: Annotation) -> str:
    """Returns words such as "added gland 9, changed glands 2 and 3". They are empty if no shape differs."""
    phrases = []
    for layer in LID_LAYERS:
        old = {shape.id: shape for shape in before.shapes(layer)}
        new = {shape.id: shape for shape in after.shapes(layer)}
        shapes_by_verb = {
            "added": [shape for shape in new.values() if shape.id not in old],
            "deleted": [shape for shape in old.values() if shape.id not in new],
            "changed": [shape for shape in new.values() if shape.id in old and shape != old[shape.id]],
        }
        if layer is not Layer.GLANDS and shapes_by_verb["added"] and shapes_by_verb["deleted"]:
            shapes_by_verb = {"replaced": shapes_by_verb["added"]}
        phrases += [f"{verb} {name_shapes(layer, shapes)}" for verb, shapes in shapes_by_verb.items() if shapes]
    return ", ".join(phrases)


def name_shapes(layer: Layer, shapes: list[Shape]) -> str:
    """Returns what people call some shapes of one layer, such as "the eyelid" or "glands 2 and 3"."""
    if layer is not Layer.GLANDS:
        return NAMES_OF_WHOLE_LAYERS[layer]
    numbers = [str(number) for number in sorted(shape.number for shape in shapes)]
    noun = "gland" if len(numbers) == 1 else "glands"
    return f"{noun} {some_of(numbers)}"
