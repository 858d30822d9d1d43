"""Changes that make a labelled jaw look as another lab might have scanned it.

Each change takes a scan and its labels, and returns the changed scan and its labels. Lengths are in millimetres.
"""

import numpy as np
import scipy

from meibodesk.arrays import unit
from meibodesk.jaws.scan import Scan, matrix_of, transform

FLOOR_WIDENING = 1.05  # how much wider a cast's floor is than the scan's edge
GAP_SMOOTHING_ROUNDS = 600
PAST_THE_MIDLINE = 6  # how far a scan of one side reaches into the other


def random_pose(seed):
    """Returns the 4 x 4 matrix of any rotation, with a shift of up to 100 along each axis."""
    rng = np.random.default_rng(seed)
    rotation = scipy.spatial.transform.Rotation.random(rng=rng).as_matrix()
    return matrix_of(rotation, rng.uniform(-100, 100, 3))


def whole(scan, labels):
    """Changes nothing."""
    return scan, labels


def without_gum(scan, labels, margin=1.5):
    """Keeps only the teeth, and the gum within `margin` of one."""
    distance_to_a_tooth, _ = scipy.spatial.KDTree(scan.vertices[labels > 0]).query(scan.vertices)
    kept = distance_to_a_tooth <= margin
    return scan.part(kept), labels[kept]


def as_cloud(scan, labels):
    """Drops the faces."""
    return Scan(scan.vertices), labels


def inside_out(scan, labels):
    """Reverses every face, so that the normals point inward."""
    return Scan(scan.vertices, scan.faces[:, ::-1]), labels


def finer(scan, labels, times=2):
    """Divides each face into four, `times` over. The new vertices come last, and have no labels."""
    for _ in range(times):
        scan = _subdivided(scan)
    return scan, labels


def _subdivided(scan):
    """Returns the scan with a new vertex in the middle of each edge, and four faces in place of each."""
    count = len(scan.vertices)
    # The two ends of each face's edges, as (face, edge, end). They are sorted, so that neighbours name an edge alike.
    ends = np.stack([scan.faces, np.roll(scan.faces, -1, axis=1)], axis=2).astype(np.int64)
    ends = np.sort(ends, axis=2)
    edge_keys, edge_indices = np.unique(ends[..., 0] * count + ends[..., 1], return_inverse=True)
    starts, stops = np.divmod(edge_keys, count)
    midpoints = (scan.vertices[starts] + scan.vertices[stops]) / 2

    # Each face's corners, and the new vertices between them.
    a, b, c = scan.faces.T
    ab, bc, ca = edge_indices.reshape(-1, 3).T + count
    faces = _faces_of((a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca))
    return Scan(np.concatenate([scan.vertices, midpoints]), faces.astype(np.int32))


def _faces_of(*groups):
    """Joins groups of triangles into one array of faces. A group is three arrays, one for each corner."""
    return np.concatenate([np.column_stack(corners) for corners in groups])


def on_a_base(scan, labels, depth=12):
    """Closes the scan like a cast, with walls from its edge down to a flat floor. Its crowns must point up."""
    count = len(scan.vertices)
    starts = scan.faces.ravel().astype(np.int64)
    stops = np.roll(scan.faces, -1, axis=1).ravel().astype(np.int64)
    # An edge lies on the rim if no face runs along it the other way.
    on_rim = ~np.isin(starts * count + stops, stops * count + starts)
    rim, index_in_rim = np.unique([starts[on_rim], stops[on_rim]], return_inverse=True)

    # The floor has a vertex below each of the rim's, and one in its middle.
    floor_y = scan.vertices[:, 1].min() - depth
    floor = scan.vertices[rim] * [FLOOR_WIDENING, 0, FLOOR_WIDENING] + [0, floor_y, 0]
    vertices = np.concatenate([scan.vertices, floor, floor.mean(axis=0, keepdims=True)])

    # Each edge of the rim gets two triangles of wall and one of floor.
    start, stop = rim[index_in_rim]
    below_start, below_stop = count + index_in_rim
    floor_middle = np.full(len(start), count + len(rim))
    base = _faces_of(
        (stop, start, below_start), (stop, below_start, below_stop), (below_stop, below_start, floor_middle)
    )
    faces = np.concatenate([scan.faces, base])
    return Scan(vertices.astype(np.float32), faces.astype(np.int32)), labels


def with_gaps(scan, labels, count=3):
    """Removes some teeth, always the same for one scan, and smooths their places over like healed gum."""
    rng = np.random.default_rng(len(labels))
    removed = np.isin(labels, rng.choice(np.unique(labels[labels > 0]), count, replace=False))
    adjacency = scan.neighbours[np.flatnonzero(removed)].astype(np.float32)
    vertices = scan.vertices.copy()
    for _ in range(GAP_SMOOTHING_ROUNDS):
        # Each vertex of a removed tooth moves to the mean of its neighbours.
        vertices[removed] = adjacency @ vertices / adjacency.sum(axis=1)[:, None]
    return Scan(vertices, scan.faces), np.where(removed, 0, labels).astype(labels.dtype)


def with_teeth_moved(scan, labels, seed, millimetres=2.0, degrees=8, gum_reach=3):
    """Moves every tooth rigidly, each its own way, and lets the gum beside it follow. The labels stay.

    Returns the scan, and by FDI number the 4 x 4 matrix of each tooth's motion.
    """
    rng = np.random.default_rng(seed)
    vertices = scan.vertices.astype(float)
    shifts = np.zeros_like(vertices)
    motions = {}
    for number in np.unique(labels[labels > 0]).tolist():
        crown = vertices[labels == number]
        axis, direction = unit(rng.normal(size=(2, 3)))
        turn = scipy.spatial.transform.Rotation.from_rotvec(axis * degrees, degrees=True).as_matrix()
        middle = crown.mean(axis=0)
        motions[number] = matrix_of(turn, middle - turn @ middle + millimetres * direction)
        shifts[labels == number] = transform(motions[number], crown) - crown
    distances, nearest = scipy.spatial.KDTree(vertices[labels > 0]).query(vertices)
    following = (1 - distances / gum_reach).clip(0)[:, None]
    return Scan((vertices + following * shifts[labels > 0][nearest]).astype(np.float32), scan.faces), motions


def scanned_again(scan, labels, seed, noise=0.03):
    """Returns the same surface on a finer mesh, with a scanner's noise."""
    fine = _subdivided(scan)
    _, nearest = scan.nearest(fine.vertices)
    jitter = np.random.default_rng(seed).normal(0, noise, fine.vertices.shape)
    return Scan((fine.vertices + jitter).astype(np.float32), fine.faces), labels[nearest]


def one_side(scan, labels):
    """Keeps half the arch and the far central incisor. The jaw must be in the standard pose."""
    on_central_incisors = labels % 10 == 1
    midline_z = np.median(scan.vertices[on_central_incisors, 2])
    kept = scan.vertices[:, 2] > midline_z - PAST_THE_MIDLINE
    return scan.part(kept), labels[kept]
