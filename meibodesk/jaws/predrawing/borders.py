"""Carrying labels from samples to every vertex, and tidying their borders along the surface."""

import numpy as np
import scipy

from meibodesk.arrays import Array, dots, lengths, unit
from meibodesk.jaws.numbering import GUM
from meibodesk.jaws.samples import Samples
from meibodesk.jaws.scan import Scan, connected_pieces, graph_of, nearest_points

BLENDED_SAMPLES = 3
FACING_SHARPNESS = 4  # a sample's weight grows as exp(this x the cosine between its normal and the point's)
MAX_SAMPLE_DISTANCE_MM = 1.5  # a vertex this far from every sample is gum
VERTICES_AT_ONCE = 200_000  # limits memory

SETTLED_PROBABILITY = 0.98  # a vertex that is less certain of its label is on a border, and is smoothed
SMOOTHING_REACH_MM = 0.5  # how far along the surface a border is smoothed
MAX_SMOOTHING_ROUNDS = 30
MAX_CONCAVITY = 8  # radians a millimetre
USUAL_NEIGHBOURS = 6  # of a vertex in a triangle mesh

ISLAND_SHARE = 0.25  # a piece of a tooth is an island if it is smaller than this share of the tooth's largest piece
GUM_PIECE_SHARE = 0.05  # gum is judged as if its largest piece were this share of the largest tooth
LABEL_COUNT = 256
MIN_EDGE_LENGTH_MM = 1e-3  # an edge between two vertices at one spot must not cause a division by 0


def blend_from_samples(values: Array, samples: Samples, points: Array, normals: Array) -> tuple[Array, Array]:
    """Carries `values`, which have a row for each sample, to other points with these normals.

    Returns each point's blend of its nearest samples, and its distance from the nearest one. Samples that face the
    other way count for little, so that a label does not cross the gap between two teeth.
    """
    nearest = nearest_points(samples.points, points, BLENDED_SAMPLES)
    distances = lengths(samples.points[nearest] - points[:, None])
    cosines = dots(samples.normals[nearest], normals[:, None])
    weights = np.exp(FACING_SHARPNESS * cosines) / (distances**2 + 0.01)
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)

    row_starts = np.arange(0, nearest.size + 1, BLENDED_SAMPLES)
    blending = scipy.sparse.csr_array((weights.ravel(), nearest.ravel(), row_starts), shape=(len(points), len(values)))
    return blending @ values, distances[:, 0]


def classes_of_vertices(scan: Scan, samples: Samples, probabilities: Array) -> Array:
    """Returns, for each vertex, the column of `probabilities` that it takes.

    `probabilities` have a row for each sample. Their first column is the gum's, and each other a tooth's.
    """
    low = samples.points.min(axis=0) - MAX_SAMPLE_DISTANCE_MM
    high = samples.points.max(axis=0) + MAX_SAMPLE_DISTANCE_MM
    within_box = np.flatnonzero(((scan.vertices >= low) & (scan.vertices <= high)).all(axis=1))

    classes = np.zeros(len(scan.vertices), np.uint8)
    border_vertices = []
    border_probabilities = []
    for vertices in np.array_split(within_box, 1 + len(within_box) // VERTICES_AT_ONCE):
        blended, distances = blend_from_samples(probabilities, samples, scan.vertices[vertices], scan.normals[vertices])
        is_near = distances < MAX_SAMPLE_DISTANCE_MM
        classes[vertices] = np.where(is_near, blended.argmax(axis=1), GUM)
        on_border = is_near & (blended.max(axis=1) < SETTLED_PROBABILITY)
        border_vertices.append(vertices[on_border])
        border_probabilities.append(blended[on_border])

    border = np.concatenate(border_vertices)
    if len(border):
        classes[border] = _smoothed(scan, border, np.concatenate(border_probabilities)).argmax(axis=1)
    return without_islands(scan, classes)


def concavity(scan: Scan, starts: Array, ends: Array) -> Array:
    """Returns how fast the surface bends along each edge, in radians a millimetre. It is above zero in a crease."""
    steps = scan.vertices[ends] - scan.vertices[starts]
    turns = scan.normals[ends] - scan.normals[starts]
    return np.asarray(-dots(turns, unit(steps)) / lengths(steps).clip(MIN_EDGE_LENGTH_MM))


def _smoothed(scan: Scan, vertices: Array, probabilities: Array) -> Array:
    """Diffuses the vertices' probabilities along edges but hardly across a crease, which draws a border into it."""
    starts, ends = scan.edges_among(vertices)
    if not len(starts):
        return probabilities
    conductances = np.exp(-concavity(scan, vertices[starts], vertices[ends]).clip(0, MAX_CONCAVITY)).astype(np.float32)
    diffusion = scipy.sparse.csr_array((conductances, (starts, ends)), shape=(len(vertices), len(vertices)))

    # Diffusion reaches as far as the square root of its rounds, so a finer mesh needs more of them.
    edge_length = float(np.median(lengths(scan.vertices[vertices[starts]] - scan.vertices[vertices[ends]])))
    exact_rounds = min(2 * (SMOOTHING_REACH_MM / max(edge_length, MIN_EDGE_LENGTH_MM)) ** 2, MAX_SMOOTHING_ROUNDS)
    rounds = int(np.ceil(exact_rounds))
    diffusion = diffusion * np.float32(exact_rounds / rounds / USUAL_NEIGHBOURS)
    for _ in range(rounds):
        probabilities = (probabilities + diffusion @ probabilities) / (1 + diffusion.sum(axis=1))[:, None]
    return probabilities


def without_islands(scan: Scan, labels: Array) -> Array:
    """Gives each speck the label around it: a bit of a tooth that lies apart from it, or of gum within a tooth."""
    starts, ends = scan.neighbours.nonzero()
    same_label = labels[starts] == labels[ends]
    pieces = connected_pieces(graph_of(starts[same_label], ends[same_label], len(labels)))
    piece_sizes = np.bincount(pieces)[pieces]  # by vertex

    largest_of_label = np.zeros(LABEL_COUNT)
    np.maximum.at(largest_of_label, labels, piece_sizes)
    # Papillae of gum are cut off from one another wherever a scan is closely trimmed, and are no islands for that.
    largest_of_label[GUM] = GUM_PIECE_SHARE * largest_of_label[GUM + 1 :].max()
    on_island = piece_sizes < ISLAND_SHARE * largest_of_label[labels]

    # Each edge that leaves an island is a vote for the label at its far end.
    leaves_island = on_island[starts] & ~on_island[ends]
    voters = pieces[starts[leaves_island]]
    choices = labels[ends[leaves_island]]
    votes = scipy.sparse.csr_array((np.ones(len(voters)), (voters, choices)), shape=(pieces.max() + 1, LABEL_COUNT))
    has_votes = votes.sum(axis=1) > 0
    return np.where(on_island & has_votes[pieces], votes.argmax(axis=1)[pieces], labels).astype(np.uint8)
