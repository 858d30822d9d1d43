"""A labelled jaw as another lab might have scanned it. Each change takes and gives a scan and its labels."""

import numpy as np
import scipy

from meibodesk.jaws.scan import Scan, rigid


def random_pose(seed):
    rng = np.random.default_rng(seed)
    return rigid(scipy.spatial.transform.Rotation.random(rng=rng).as_matrix(), rng.uniform(-100, 100, 3))


def whole(scan, labels):
    return scan, labels


def without_gum(scan, labels, margin=1.5):
    """Only the teeth, and the gum within `margin` millimetres of one."""
    kept = scipy.spatial.KDTree(scan.vertices[labels > 0]).query(scan.vertices)[0] <= margin
    return scan.part(kept), labels[kept]


def as_cloud(scan, labels):
    return Scan(scan.vertices), labels


def inside_out(scan, labels):
    return Scan(scan.vertices, scan.faces[:, ::-1]), labels


def finer(scan, labels, times=2):
    """Four times the faces each time. The new vertices come last, and have no labels."""
    for _ in range(times):
        ends = np.sort(np.stack([scan.faces, np.roll(scan.faces, -1, axis=1)], axis=2).astype(np.int64), axis=2)
        count = len(scan.vertices)
        edges, middle = np.unique(ends[..., 0] * count + ends[..., 1], return_inverse=True)
        (a, b, c), (ab, bc, ca) = scan.faces.T, middle.reshape(-1, 3).T + count
        faces = np.concatenate([np.stack(f, 1) for f in ((a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca))])
        between = (scan.vertices[edges // count] + scan.vertices[edges % count]) / 2
        scan = Scan(np.concatenate([scan.vertices, between]), faces.astype(np.int32))
    return scan, labels


def on_a_base(scan, labels, depth=12):
    """A closed cast: walls from the scan's edge down to a flat floor. The jaw must stand with its crowns up."""
    count = len(scan.vertices)
    one, other = scan.faces.ravel().astype(np.int64), np.roll(scan.faces, -1, axis=1).ravel().astype(np.int64)
    open_edge = ~np.isin(one * count + other, other * count + one)
    rim, places = np.unique([one[open_edge], other[open_edge]], return_inverse=True)
    (a, b), (low_a, low_b) = rim[places], count + places
    floor = scan.vertices[rim] * [1.05, 0, 1.05] + [0, scan.vertices[:, 1].min() - depth, 0]
    middle = np.full(len(a), count + len(rim))
    faces = [np.stack(face, 1) for face in ((b, a, low_a), (b, low_a, low_b), (low_b, low_a, middle))]
    vertices = np.concatenate([scan.vertices, floor, floor.mean(axis=0, keepdims=True)])
    return Scan(vertices.astype(np.float32), np.concatenate([scan.faces, *faces]).astype(np.int32)), labels


def with_gaps(scan, labels):
    """Two teeth gone, chosen by the scan, with their places smoothed over like healed gum."""
    gone = np.isin(labels, np.random.default_rng(len(labels)).choice(np.unique(labels[labels > 0]), 2, replace=False))
    vertices, around = scan.vertices.copy(), scan.neighbours[np.flatnonzero(gone)].astype(np.float32)
    for _ in range(600):
        vertices[gone] = around @ vertices / around.sum(axis=1)[:, None]
    return Scan(vertices, scan.faces), np.where(gone, 0, labels).astype(labels.dtype)


def one_side(scan, labels):
    """A scan of half the arch and the far central incisor. The jaw must be in the standard pose."""
    kept = scan.vertices[:, 2] > np.median(scan.vertices[labels % 10 == 1, 2]) - 6
    return scan.part(kept), labels[kept]
