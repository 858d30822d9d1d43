"""Batches that other processes prepare."""

import numpy as np
import psutil

from meibodesk.models.core.feeding import Feed, feeding_ahead, random_record


def test_batches_come_from_other_processes_in_a_seeded_order_and_those_end_with_the_training(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    # A function that the processes can import by its name.
    feed = Feed(np.random.Generator.random)
    before = set(psutil.Process().children())
    with feeding_ahead(feed):
        batches = [feed.take(np.random.default_rng(0), 3) for _ in range(4)]
        started = [child for child in set(psutil.Process().children()) - before if "spawn_main" in str(child.cmdline())]
        assert len(started) == 2
        assert len(feed.take(np.random.default_rng(0), 2)) == 2  # as after memory ran out

    seed = int(np.random.default_rng(0).integers(2**63))
    assert np.array_equal(batches, [np.random.default_rng([seed, number]).random(3) for number in range(4)])
    assert not [child for child in set(psutil.Process().children()) - before if "spawn_main" in str(child.cmdline())]


def test_reading_records_of_many_files_keeps_none_open(tmp_path):
    paths = [tmp_path / f"{number}.npy" for number in range(20)]
    for number, path in enumerate(paths):
        np.save(path, np.full(2, number, [("value", int)]))
    rng = np.random.default_rng(0)
    records = [random_record(paths, rng) for _ in range(100)]
    assert len({int(record["value"]) for record in records}) > 15
    assert not [file for file in psutil.Process().open_files() if file.path.endswith(".npy")]
