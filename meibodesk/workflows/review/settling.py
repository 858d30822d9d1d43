"""The lead's choices between two versions of a case, on their way to one drawing."""

from typing import Generic

from meibodesk.differences import Difference, Side
from meibodesk.layers import Layer
from meibodesk.study.heads import Head
from meibodesk.workflows.cases.editing import CaseEditor, Drawn


class Settlement(Generic[Drawn]):
    """The `differences` between two versions, the disagreements first, and the side that is taken of each."""

    def __init__(self, editor: CaseEditor[Drawn], heads: tuple[Head, Head]) -> None:
        self.heads = heads
        self.versions: tuple[Drawn, Drawn] = (editor.at(heads[0].revision_id), editor.at(heads[1].revision_id))
        self.differences = sorted(editor.differences_between(self.versions), key=lambda each: each.usual is not None)
        self._editor: CaseEditor[Drawn] = editor
        self._choices: dict[Difference, Side] = {}

    @property
    def names(self) -> tuple[str, str]:
        first, second = (head.author for head in self.heads)
        return (f"{first} (1)", f"{second} (2)") if first == second else (first, second)

    @property
    def undecided(self) -> list[Difference]:
        """The disagreements for which no side has been taken."""
        return [each for each in self.differences if self.side_of(each) is None]

    @property
    def result(self) -> Drawn:
        """The drawing as it stands. Where nothing is decided, it has the first version."""
        return self._editor.combine(self.versions, self.differences, self._choices)

    def side_of(self, difference: Difference) -> Side | None:
        return self._choices.get(difference, difference.usual)

    def take(self, difference: Difference, side: Side) -> None:
        self._choices[difference] = side

    def take_layer(self, layer: Layer | None, side: Side) -> None:
        """Takes every difference of a layer from one side or, with no layer, the whole version."""
        for difference in self.differences:
            if layer in (None, difference.layer):
                self.take(difference, side)
