"""Placing landmarks, distances and contact points. None of this changes whose the teeth's labels are."""

import math
from dataclasses import replace

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.jaws.labelling import Labelling, Point

MAX_LANDMARKS = 200
MAX_NAME_LENGTH = 60


def landmark_text(name: str, points: tuple[Point, ...]) -> str:
    """Returns a landmark's name, or a distance's with its length."""
    return f"{name}: {math.dist(*points):.2f} mm" if len(points) > 1 else name


def with_landmark(labelling: Labelling, name: str, points: tuple[Point, ...]) -> Labelling:
    """Adds a landmark or a distance. A name that is taken, in any letter case, is refused."""
    if not name or len(name) > MAX_NAME_LENGTH:
        raise MeiboDeskError(f"Give it a name, of at most {MAX_NAME_LENGTH} characters.")
    if folded(name) in map(folded, labelling.landmarks):
        raise MeiboDeskError(f"This scan has a {name} already. Drag that one, or delete it first.")
    if len(labelling.landmarks) >= MAX_LANDMARKS:
        raise MeiboDeskError(f"A scan has at most {MAX_LANDMARKS} landmarks and distances.")
    return replace(labelling, landmarks={**labelling.landmarks, name: points})


def with_landmark_moved(labelling: Labelling, name: str, index: int, point: Point) -> Labelling:
    """Moves a landmark, or the end of a distance that has this index."""
    points = tuple(point if each == index else old for each, old in enumerate(labelling.landmarks[name]))
    return replace(labelling, landmarks={**labelling.landmarks, name: points})


def without_landmark(labelling: Labelling, name: str) -> Labelling:
    return replace(labelling, landmarks={each: points for each, points in labelling.landmarks.items() if each != name})


def with_contacts(labelling: Labelling, number: int, contacts: tuple[Point, Point] | None) -> Labelling:
    """Sets a tooth's two contact points. None leaves them to be estimated again."""
    return replace(labelling, parts={**labelling.parts, number: replace(labelling.parts[number], contacts=contacts)})
