"""Changes to the numbers of a person's marks. Each returns new marks."""

from meibodesk.jaws.fitting.marks import HIDDEN, Mark, ToothMarks
from meibodesk.jaws.numbering import Jaw, jaw_of
from meibodesk.jaws.reconstruction.depth_views import TEETH, numbers_of, place_of_tooth


def renumbered(marks: ToothMarks, old: int, new: int) -> ToothMarks:
    """Gives a mark another number. Neighbours give way, so that the numbers stay in order along the arch.

    A number that is left with no mark is declared absent. A mark that is pushed past the second molar is dropped.
    """
    numbers = numbers_of(jaw_of(old)).tolist()
    old_place = place_of_tooth(old)
    new_place = place_of_tooth(new)
    marked_places = sorted(place_of_tooth(number) for number, position in marks.items() if isinstance(position, tuple))
    own_rank = marked_places.index(old_place)

    changed: dict[int, Mark] = {number: HIDDEN if mark == HIDDEN else None for number, mark in marks.items()}
    for rank, place in enumerate(marked_places):
        closest = new_place + rank - own_rank  # leaves just enough room for the marks between
        if rank == own_rank:
            moved_to = new_place
        elif rank < own_rank:
            moved_to = min(place, closest)
        else:
            moved_to = max(place, closest)
        if 1 <= moved_to <= TEETH:
            changed[numbers[moved_to]] = marks[numbers[place]]
    return changed


def with_sides_swapped(marks: ToothMarks) -> ToothMarks:
    """Gives each mark the number of the same tooth on the other side."""
    return {int(numbers_of(jaw_of(number))[1 + TEETH - place_of_tooth(number)]): at for number, at in marks.items()}


def on_jaw(marks: ToothMarks, jaw: Jaw) -> ToothMarks:
    """Gives each mark the number of the tooth that would stand there in a picture of that jaw."""
    return {int(numbers_of(jaw)[place_of_tooth(number)]): at for number, at in marks.items()}
