"""The training views, and learning from uncorrected pictures."""

import numpy as np
import pytest
import torch

from meibodesk.errors import FileError
from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.lids.terms import Lid
from meibodesk.models.lids.examples import STORED_LID_WIDTH, Plane, bit_of
from meibodesk.models.lids.model import LidModel
from meibodesk.models.lids.network import standardise_without_glints
from meibodesk.models.lids.training.self_drawing import ROUNDS, SelfDrawing, Uncorrected
from meibodesk.models.lids.training.shelf import Item, Kind, Shelf
from meibodesk.models.lids.training.views import FOR_ANY_CAMERA, FOR_ONE_CAMERA, ViewMaker

CPU = torch.device("cpu")
BRIGHT = 200
DIM = 60


def striped_item(height=300, width=800, gaps=DIM):
    """Returns an example whose picture is bright exactly where its glands are."""
    y, x = np.indices((height, width))
    eyelid = (abs(x + 0.5 - width / 2) < STORED_LID_WIDTH / 2) & (abs(y - height / 2) < 70)
    glands = eyelid & (x % 20 < 10)
    known = bit_of(Plane.EYELID_KNOWN) + bit_of(Plane.GLANDS_KNOWN)
    bits = known + eyelid * bit_of(Plane.EYELID) + glands * bit_of(Plane.GLANDS)
    return Item(np.stack([np.where(glands, BRIGHT, gaps), 255 * glands, bits]).astype(np.uint8), Kind.APPROVED)


@pytest.fixture(scope="module")
def shelf():
    return Shelf([striped_item(), striped_item(260, 700)], CPU)


@pytest.fixture(scope="module")
def view_maker():
    return ViewMaker(CPU, FOR_ANY_CAMERA)


def correlation(one, other):
    return np.corrcoef(one.flatten(), other.flatten())[0, 1]


def test_the_shelf_reads_each_examples_own_pixels(shelf):
    expected = striped_item(260, 700).packed[Plane.PICTURE]
    rows, columns = np.indices(expected.shape, np.float32)
    centres = torch.from_numpy(np.stack([columns, rows])[None] + 0.5)
    for read in (shelf.nearest_pictures, shelf.nearest_planes, shelf.interpolated_planes):
        picture = read(np.array([1]), centres)[0, Plane.PICTURE]
        assert 255 * picture.numpy() == pytest.approx(expected, abs=0.5)


def test_labels_and_retakes_stay_on_their_glands(shelf, view_maker):
    views = view_maker.for_tracer(np.random.default_rng(0), shelf, np.array([0, 1] * 3), Size(96, 128), retaken=6)
    moved_glands = views.as_in_retakes(views.planes)[:, Plane.GLANDS]
    for planes, retake, glands, shared in zip(
        views.planes, views.retakes, moved_glands, views.in_both_shots, strict=True
    ):
        assert correlation(planes[Plane.PICTURE], planes[Plane.GLANDS]) > 0.5
        assert correlation(retake[shared], glands[shared[0]]) > 0.5


def test_views_for_one_camera_do_not_drown_glands_that_are_three_greys_above_their_gaps():
    shelf = Shelf([striped_item(gaps=BRIGHT - 3)], CPU)

    def share_drowned(variety):
        views = ViewMaker(CPU, variety).for_tracer(np.random.default_rng(0), shelf, np.zeros(60, int), Size(96, 128), 1)
        return np.mean([correlation(planes[Plane.PICTURE], planes[Plane.GLANDS]) < 0.5 for planes in views.planes])

    assert share_drowned(FOR_ONE_CAMERA) < 0.2
    assert share_drowned(FOR_ANY_CAMERA) > 0.4


def test_a_view_is_widened_only_where_its_lid_runs_out_of_it(shelf, view_maker):
    views = view_maker.for_finder(np.random.default_rng(1), shelf, np.array([0, 1] * 24))
    level = views.level.flatten() > 0
    at_the_sides = views.planes[:, Plane.EYELID, :, [0, -1]].amax(dim=1) > 0
    whole = level & ~at_the_sides.any(dim=1)
    close_up = level & at_the_sides.all(dim=1)
    widening = views.widening.flatten().exp().numpy()
    assert whole.sum() > 3
    assert close_up.sum() > 3
    assert widening[whole] == pytest.approx(1, abs=0.08)
    assert widening[close_up].mean() > 1.3


def test_glints_do_not_flatten_a_dark_picture():
    dark = 30 + 3 * torch.randn(1, 1, 100, 200, generator=torch.Generator().manual_seed(0))
    with_glints = dark.clone()
    with_glints[..., :10, :20] = 255
    expected = standardise_without_glints(dark)[..., 10:, :]
    assert standardise_without_glints(with_glints)[..., 10:, :].std() > 0.85 * expected.std()


def test_only_trusted_drawings_of_uncorrected_pictures_become_examples():
    def unreadable():
        raise FileError(shipped_model(Task.LIDS), "damaged")

    lid = generate_lid(9003, Lid.LOWER, loss=0.1).pixels
    self_drawing = SelfDrawing(
        [
            Uncorrected(lambda: lid),
            Uncorrected(lambda: lid, Lid.UPPER),  # the network would contradict what is known
            Uncorrected(lambda: np.zeros((200, 400), np.uint8)),
            Uncorrected(unreadable),
        ]
    )
    network = LidModel.load(shipped_model(Task.LIDS), CPU).network
    assert not self_drawing.keep_up(network, ROUNDS[0] / 2, budget_seconds=1e6)
    assert self_drawing.keep_up(network, ROUNDS[0], budget_seconds=1e6)
    assert not self_drawing.keep_up(network, ROUNDS[0] + 0.01, budget_seconds=1e6)

    (item,) = self_drawing.items
    assert (item.kind, item.lid) == (Kind.SELF_DRAWN, Lid.LOWER)
    assert item.box[2] == pytest.approx(STORED_LID_WIDTH, rel=0.3)
