"""A scan, which is a triangle mesh or a bare point cloud, and the basic operations on points.

Points and normals are arrays of shape (count, 3). A `matrix` is 4 x 4, in homogeneous coordinates.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from meibodesk.arrays import Array, Mask, dots, lengths, unit

CLOUD_NEIGHBOURS = 6  # a cloud has no edges, so each point is joined to so many of the nearest
MAX_CLOUD_GAP = 4  # times the median gap; points of a cloud that are further apart are not of one piece
MAX_POINTS_FOR_EXTENT = 20_000  # are enough to estimate a scan's size and its axes
JAW_DIAGONAL_MM = 70

MAX_POINTS_FOR_NORMALS = 60_000
NORMAL_FIT_POINTS = 12  # a cloud's normal is that of a plane through so many points
NORMAL_SIGN_NEIGHBOURS = 7
CELL_INDEX_BITS = 21  # three indices of a grid's cell fit into one 64-bit integer


@dataclass(frozen=True, eq=False)
class Scan:
    """Vertices in the file's order, and triangles as rows of three vertex indices. A cloud has no triangles."""

    vertices: Array
    faces: Array = field(default_factory=lambda: np.empty((0, 3), np.int32))

    @property
    def is_cloud(self) -> bool:
        return not len(self.faces)

    @cached_property
    def width(self) -> float:
        """The scan's extent along its longest principal axis, leaving out the furthest 1% of points at each end."""
        points = at_most(self.vertices, MAX_POINTS_FOR_EXTENT).astype(float)
        points -= np.median(points, axis=0)
        longest_axis = principal_axes(points)[-1]
        return float(np.ptp(np.percentile(points @ longest_axis, [1, 99])))

    def moved(self, matrix: Array) -> "Scan":
        return Scan(transform(matrix, self.vertices).astype(np.float32), self.faces)

    def scaled(self, factor: float) -> "Scan":
        return self if factor == 1 else Scan(self.vertices * factor, self.faces)

    def with_normals(self, normals: Array) -> "Scan":
        """Returns the scan with these `normals`, for when they are known already, or better than the winding tells."""
        scan = Scan(self.vertices, self.faces)
        vars(scan)["normals"] = normals.astype(np.float32)  # this is where `cached_property` looks first
        return scan

    def part(self, kept: Mask) -> "Scan":
        """Returns the `kept` vertices, in their order, with the faces that lie wholly among them."""
        new_indices = (np.cumsum(kept) - 1).astype(np.int32)
        whole_faces = self.faces[kept[self.faces].all(axis=1)]
        return Scan(self.vertices[kept], new_indices[whole_faces])

    @cached_property
    def tree(self) -> "scipy.spatial.KDTree[Any, Any]":
        return kd_tree(self.vertices)

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """Returns each point's distance to the nearest vertex, and the index of that vertex."""
        distances, vertices = self.tree.query(points)
        return np.asarray(distances), np.asarray(vertices)

    @cached_property
    def face_vectors(self) -> Array:
        """For each face, a vector along its normal whose length is its area."""
        first, second, third = (self.vertices[corner] for corner in self.faces.T)
        return np.cross(second - first, third - first) / 2

    @cached_property
    def normals(self) -> Array:
        """The vertices' unit normals.

        A mesh's follow its winding, and are zero where no face has any area. A cloud's agree with one another, and
        mostly face away from its middle.
        """
        if self.is_cloud:
            return _cloud_normals(self.vertices)
        sums = sum(sums_by(corner, self.face_vectors, len(self.vertices)) for corner in self.faces.T)
        return unit(np.asarray(sums, np.float32))

    @cached_property
    def neighbours(self) -> "scipy.sparse.csr_array[Any, Any]":
        """A symmetric matrix of which vertices are joined: by a mesh's edges, or as a cloud's nearest points."""
        if self.is_cloud:
            nearest = nearest_points(self.vertices, self.vertices, CLOUD_NEIGHBOURS + 1)
            starts, ends = _edges_to(nearest[:, 1:])  # the nearest of all is the point itself
        else:
            starts, ends = self._face_edges()
        one_way = graph_of(starts, ends, len(self.vertices))
        return scipy.sparse.csr_array(one_way + one_way.T)

    @cached_property
    def rim(self) -> Array:
        """The indices of the vertices on a mesh's open edge, where an edge belongs to only one face."""
        count = len(self.vertices)
        edges = np.sort(np.stack(self._face_edges(), axis=1))
        # Each edge becomes one integer, so that equal edges can be counted.
        keys, face_counts = np.unique(edges @ [count, 1], return_counts=True)
        return np.unique(np.divmod(keys[face_counts == 1], count))

    def smoothed(self, values: Array, rounds: int) -> Array:
        """Smooths `values`, which have a row for each vertex. A round takes a row halfway to its neighbours' mean."""
        neighbours = self.neighbours.astype(np.float32)
        counts = np.maximum(neighbours.sum(axis=1), 1)[:, None]
        for _ in range(rounds):
            values = (values + neighbours @ values / counts) / 2
        return values

    def edges_among(self, vertices: Array) -> tuple[Array, Array]:
        """Returns the starts and ends of the edges between these vertices, both ways, as indices into `vertices`."""
        starts, ends = self.neighbours[vertices][:, vertices].nonzero()
        return starts, ends

    def pieces_of(self, vertices: Array) -> Array:
        """Splits these vertices into connected pieces, and returns the number of each one's piece."""
        return connected_pieces(self.neighbours[vertices][:, vertices])

    def close_pieces_of(self, vertices: Array) -> Array:
        """Does what `pieces_of` does, but does not join a cloud's points across a gap."""
        starts, ends = self.edges_among(vertices)
        if self.is_cloud and len(starts):
            gaps = lengths(self.vertices[vertices[starts]] - self.vertices[vertices[ends]])
            is_short = gaps < MAX_CLOUD_GAP * np.median(gaps)
            starts = starts[is_short]
            ends = ends[is_short]
        return connected_pieces(graph_of(starts, ends, len(vertices)))

    def _face_edges(self) -> tuple[Array, Array]:
        """Returns the starts and ends of the three edges of every face."""
        return self.faces.ravel(), np.roll(self.faces, 1, axis=1).ravel()


def jaw_sized(scan: Scan) -> Scan:
    """Returns the scan centred, and scaled so that the diagonal of its bounding box is as long as a jaw's."""
    low = scan.vertices.min(axis=0)
    high = scan.vertices.max(axis=0)
    centred = scan.vertices - (low + high) / 2
    return Scan((centred * JAW_DIAGONAL_MM / lengths(high - low)).astype(np.float32), scan.faces)


def transform(matrix: Array, points: Array) -> Array:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def matrix_of(rotation: Array, shift: Array | float = 0.0) -> Array:
    """Returns the matrix that applies a 3 x 3 `rotation` and then a `shift`."""
    matrix = np.eye(4)
    matrix[:3, :3] = rotation
    matrix[:3, 3] = shift
    return matrix


def translation(shift: Array) -> Array:
    return matrix_of(np.eye(3), shift)


def principal_axes(centred: Array) -> Array:
    """Returns the principal axes of points about the origin, as rows from the shortest to the longest."""
    return np.asarray(np.linalg.eigh(centred.T @ centred).eigenvectors.T)


def at_most(points: Array, count: int) -> Array:
    """Returns every so many of the points, so that no more than `count` are left."""
    return points[:: 1 + len(points) // count]


def sums_by(groups: Array, rows: Array, count: int = 0) -> Array:
    """Adds up the `rows` of each group. `groups` has each row's number, and the result has at least `count` rows."""
    return np.stack([np.bincount(groups, weights=column, minlength=count) for column in rows.T], axis=1)


def kd_tree(points: Array) -> "scipy.spatial.KDTree[Any, Any]":
    """Returns a search tree of the kind that is quickest to build."""
    return scipy.spatial.KDTree(points, balanced_tree=False, compact_nodes=False)


def nearest_points(among: Array, to: Array, count: int) -> Array:
    """Returns, for each point of `to`, the indices of the `count` nearest points of `among`, the nearest first.

    With too few to choose from, the furthest is repeated.
    """
    ranks = np.minimum(np.arange(1, count + 1), len(among)).tolist()
    _, indices = kd_tree(among).query(to, ranks)
    return np.asarray(indices)


def cells_of(points: Array, spacing: float) -> tuple[Array, Array]:
    """Sorts points into a grid of cubes of that size.

    Returns the index of the first point in each cube that has any, and for each point the number of its cube.
    """
    corner = points.min(axis=0) if len(points) else 0
    x, y, z = ((points - corner) / spacing).astype(np.int64).T
    keys = (x << 2 * CELL_INDEX_BITS) | (y << CELL_INDEX_BITS) | z
    _, first_points, cell_of_point = np.unique(keys, return_index=True, return_inverse=True)
    return first_points, cell_of_point


def one_in_each_cell(points: Array, spacing: float) -> Array:
    """Thins points out to the first one in each cube of that size."""
    first_points, _ = cells_of(points, spacing)
    return np.asarray(points[first_points])


def graph_of(starts: Array, ends: Array, count: int) -> "scipy.sparse.csr_array[Any, Any]":
    """Returns the adjacency matrix of `count` nodes that has these edges."""
    return scipy.sparse.csr_array((np.ones(len(starts), bool), (starts, ends)), shape=(count, count))


def connected_pieces(graph: "scipy.sparse.csr_array[Any, Any]") -> Array:
    """Returns the number of each node's connected component. The edges' directions do not matter."""
    _, pieces = scipy.sparse.csgraph.connected_components(graph, directed=False)
    return pieces


def _edges_to(neighbours: Array) -> tuple[Array, Array]:
    """Returns the starts and ends of edges from each point to the points that its row of `neighbours` lists."""
    return np.arange(len(neighbours)).repeat(neighbours.shape[1]), neighbours.ravel()


def _cloud_normals(vertices: Array) -> Array:
    """Estimates a cloud's normals. A large one is thinned first, which is quicker and smooths the scanner's noise."""
    chosen = np.random.default_rng(0).permutation(len(vertices))[:MAX_POINTS_FOR_NORMALS]
    points = vertices[chosen].astype(float)
    nearest = nearest_points(points, points, NORMAL_FIT_POINTS)

    # A normal is the direction in which a point's neighbourhood spreads least.
    offsets = points[nearest] - points[nearest].mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets).eigenvectors[:, :, 0]
    normals *= _agreeing_signs(points, normals, nearest[:, 1 : 1 + NORMAL_SIGN_NEIGHBOURS])[:, None]
    return np.asarray(normals[nearest_points(points, vertices, 1)[:, 0]], np.float32)


def _agreeing_signs(points: Array, normals: Array, neighbours: Array) -> Array:
    """Returns 1 or -1 for each normal, such that the normals of each piece of the cloud all face outward.

    A sign is passed on along a spanning tree of the flattest steps, so that it does not jump a crease or a gap.
    """
    count = len(points)
    starts, ends = _edges_to(neighbours)
    steps = unit(points[ends] - points[starts])
    # A step is cheap if the two normals are parallel and it runs along the surface. A cost of 0 would be no edge.
    costs = 1.001 - np.abs(dots(normals[starts], normals[ends])) + np.abs(dots(normals[starts], steps))
    tree = scipy.sparse.csgraph.minimum_spanning_tree(
        scipy.sparse.csr_array((costs, (starts, ends)), shape=(count, count))
    )

    pieces = connected_pieces(tree)
    _, roots = np.unique(pieces, return_index=True)
    parents = scipy.sparse.csgraph.dijkstra(
        tree, directed=False, indices=roots, return_predecessors=True, unweighted=True, min_only=True
    )[1]
    parents = np.where(parents < 0, np.arange(count), parents)  # a root is its own parent

    # Each sign is relative to the parent's. Every round skips to the grandparent, until all are relative to a root.
    signs = np.where(dots(normals, normals[parents]) < 0, -1, 1)
    for _ in range(count.bit_length()):
        signs = signs * signs[parents]
        parents = parents[parents]

    outwardness = np.bincount(pieces, weights=signs * dots(normals, points - points.mean(axis=0)))
    return np.asarray(signs * np.where(outwardness < 0, -1, 1)[pieces])
