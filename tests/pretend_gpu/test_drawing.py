"""Drawing on a device gives what the processor does, and goes on there if the device fails."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.models.core import devices
from meibodesk.models.core.batching import Batcher
from meibodesk.models.teeth.model import TeethModel
from tests.pretend_gpu.device import NAME, PRETEND
from tests.support.lab import rows_of, save
from tests.support.synthetic_jaws import jaw_picture, lifelike_jaw

LID_COUNT = 5


def refuse(message):
    def fail(_pictures):
        raise RuntimeError(message)

    return fail


def run_out_of_memory_after(card, convolution_count):
    counted = iter(range(convolution_count))

    def count(_pictures):
        if next(counted, None) is None:
            raise torch.OutOfMemoryError("CUDA out of memory")

    card.before_convolution = count
    card.is_faulty = True


@pytest.fixture
def allow_threads(card, monkeypatch):
    """Has the device behave as an NVIDIA card does."""
    card.allows_threads = True
    monkeypatch.setattr(devices, "THREAD_SAFE_DEVICES", ("cpu", NAME))


@pytest.fixture
def analyze(cli, tmp_path, two_threads):
    """Gives a function that analyses a few lids, and returns their densities and the lines about the graphics card."""
    for seed in range(LID_COUNT):
        save(tmp_path / "in" / f"{seed}.png", generate_lid(seed).pixels)

    def run(*options):
        status, _, messages = cli("analyze", tmp_path / "in", "--out", tmp_path / "out", *options)
        assert status == 0, messages
        densities = [float(row["gland_density_pct"]) for row in rows_of(tmp_path / "out/images.csv")]
        return pytest.approx(densities, abs=0.05), [line for line in messages if "graphics card" in line]

    return run


@pytest.mark.parametrize("has_threads", [False, True], ids=["as on MPS", "as on CUDA"])
def test_lids_are_drawn_as_on_the_processor(analyze, card, request, has_threads):
    on_processor, _ = analyze("--device", "cpu")
    assert not card.operations
    if has_threads:
        request.getfixturevalue("allow_threads")
    densities, warnings = analyze()
    assert (densities.expected, warnings) == (on_processor, [])
    assert card.operations


def test_a_card_that_cannot_run_is_not_trusted(analyze, card):
    card.before_convolution = refuse("CUDA error: no kernel image is available\nFor debugging consider ...")
    card.is_faulty = True
    _, (warning,) = analyze()
    assert warning.endswith("the processor does. Its error was: CUDA error: no kernel image is available")
    with pytest.raises(MeiboDeskError, match="cannot run the models: CUDA error"):
        devices.choose_device(NAME)


def test_a_card_that_computes_wrongly_is_not_trusted(card):
    card.before_convolution = lambda pictures: pictures.real_tensor.zero_()
    card.is_faulty = True
    assert devices.choose_device("auto") == devices.CPU


def test_lids_go_on_to_the_processor_when_memory_runs_out(analyze, card, allow_threads):
    on_processor, _ = analyze("--device", "cpu")
    run_out_of_memory_after(card, 150)  # among the threads, after the first lid
    densities, (warning,) = analyze()
    assert densities.expected == on_processor
    assert "run out of memory" in warning


def test_teeth_are_labelled_as_on_the_processor():
    scan, _ = lifelike_jaw(0)
    on_device, on_processor = (
        TeethModel.load(shipped_model(Task.TEETH), device).label(scan).labels(len(scan.vertices))
        for device in (PRETEND, devices.CPU)
    )
    assert on_processor.any()
    assert (on_device == on_processor).mean() > 0.99


@pytest.mark.parametrize("options", [[], ["--sketch"]])
def test_a_reconstruction_goes_on_to_the_processor_when_memory_runs_out(cli, card, tmp_path, options):
    picture = save(tmp_path / "jaw.png", jaw_picture(sketch=bool(options)))
    run_out_of_memory_after(card, 3)
    status, _, messages = cli("reconstruct", picture, *options, "--out", tmp_path / "jaw.ply")
    assert status == 0
    assert sum("run out of memory" in line for line in messages) == 1


def test_views_that_wait_for_a_busy_device_go_together_and_each_gets_its_own_output(card, allow_threads):
    network = torch.nn.Conv2d(1, 1, 1).requires_grad_(False)
    views = [torch.full((1, 1, side, side), float(number)) for number, side in enumerate([4, 4, 4, 6, 4, 6])]
    expected = [network(view) for view in views]
    batcher = Batcher(PRETEND)
    is_busy = threading.Event()
    batch_sizes = []

    def stay_busy_until_all_wait(pictures):
        is_busy.set()
        while not batch_sizes and len(batcher._waiting) < len(views):
            time.sleep(0.001)
        batch_sizes.append(len(pictures))

    card.before_convolution = stay_busy_until_all_wait
    network.to(PRETEND)
    with ThreadPoolExecutor(len(views)) as pool:
        first = pool.submit(batcher.run, network, views[0])
        is_busy.wait()
        outputs = [first, *(pool.submit(batcher.run, network, view) for view in views[1:])]
    assert sorted(batch_sizes) == [1, 2, 3]
    assert all(output.result().allclose(wanted) for output, wanted in zip(outputs, expected, strict=True))
