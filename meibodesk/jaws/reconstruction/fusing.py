"""Fusing the front and the occlusal view into one surface. `depth_views` defines the units."""

import numpy as np

from meibodesk.arrays import Array, Mask, lengths
from meibodesk.jaws.reconstruction.depth_views import MAX_EDGE_LENGTH, occlusal_pixel_centres
from meibodesk.jaws.reconstruction.visibility import FittedCamera, within_from_above
from meibodesk.jaws.samples import samples_of
from meibodesk.jaws.scan import Scan

CLOUD_SPACING = 0.5


def cloud_of_view(points: Array, reliable: Mask) -> Array:
    """Returns points spread evenly over the surface that a view's `reliable` pixels show."""
    return samples_of(_mesh_of_view(points, reliable, max_edge=MAX_EDGE_LENGTH), CLOUD_SPACING).points


def fuse(front: Array, reliable: Mask, front_outline: Mask, heights: Array, occlusal_outline: Mask) -> Scan:
    """Returns a cloud of the points of each view that lie within the other view's outline.

    `front` has the point that each pixel of the front view shows, and only its `reliable` pixels are used. `heights`
    are the occlusal view.
    """
    centres = occlusal_pixel_centres()
    occlusal = np.stack([centres[..., 1], heights, centres[..., 0]], axis=-1)
    from_above = samples_of(_mesh_of_view(occlusal, occlusal_outline, max_edge=np.inf), CLOUD_SPACING).points
    from_front = cloud_of_view(front, reliable)

    above_kept = FittedCamera.of(front, reliable).within(front_outline, from_above)
    # The front view adds only what the occlusal view lacks, such as the upright faces of the front teeth.
    gaps, _ = Scan(from_above).nearest(from_front)
    front_kept = within_from_above(occlusal_outline, from_front) & (gaps > CLOUD_SPACING)
    return Scan(np.vstack([from_above[above_kept], from_front[front_kept]]))


def left_by_trimming(mesh: Scan, kept: Mask) -> Mask:
    """Returns the vertices that are left if those that are not `kept` are cut off, where they reach the mesh's edge.

    So the mesh gets no hole. If it falls apart, only its largest piece is left.
    """
    unwanted = np.flatnonzero(~kept)
    unwanted_pieces = mesh.pieces_of(unwanted)
    pieces_at_edge = unwanted_pieces[np.isin(unwanted, mesh.rim)]
    remaining = np.ones(len(kept), bool)
    remaining[unwanted[np.isin(unwanted_pieces, pieces_at_edge)]] = False

    pieces = mesh.pieces_of(np.flatnonzero(remaining))
    remaining[remaining] = pieces == np.bincount(pieces, minlength=1).argmax()
    return remaining


def _mesh_of_view(points: Array, kept: Mask, max_edge: float) -> Scan:
    """Joins the `kept` points of a view, of shape (rows, columns, 3), by two triangles in each square of pixels."""
    indices = np.arange(kept.size).reshape(kept.shape)
    top_left = indices[:-1, :-1].ravel()
    top_right = indices[:-1, 1:].ravel()
    bottom_left = indices[1:, :-1].ravel()
    bottom_right = indices[1:, 1:].ravel()
    faces = np.concatenate(
        [np.column_stack([top_left, bottom_right, bottom_left]), np.column_stack([top_left, top_right, bottom_right])]
    )

    vertices = points.reshape(-1, 3)
    longest_edges = lengths(vertices[faces] - vertices[np.roll(faces, 1, axis=1)]).max(axis=1)
    return Scan(vertices.astype(np.float32), faces[longest_edges < max_edge].astype(np.int32)).part(kept.ravel())
