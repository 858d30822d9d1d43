"""However the work on a folder is shared out, its files are those that one lid after another gives."""

import os
import time

import torch

from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.models.core import processes
from meibodesk.workflows.lids import batch_analysis
from tests.support.lab import save


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*.*")}


def test_a_helping_process_gives_the_same_files_and_failures(cli, tmp_path, monkeypatch):
    for seed in range(3):
        save(tmp_path / "lids" / f"{seed}.png", generate_lid(seed).pixels)
    (tmp_path / "lids/1 broken.png").write_bytes(b"no picture")
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    plain = cli("analyze", tmp_path / "lids", "--out", tmp_path / "plain")

    def only_by_helper(_work, helpers_work, orders, helper_count, _warm_up):
        with processes.helper_pool(helper_count) as pool:
            yield from pool.map(helpers_work, orders)

    monkeypatch.setattr(batch_analysis, "shared_with_helpers", only_by_helper)
    monkeypatch.setattr(batch_analysis, "_helper_count", lambda *_: 1)
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    helped = cli("analyze", tmp_path / "lids", "--out", tmp_path / "helped")
    assert (helped[0], helped[2]) == (plain[0], plain[2])
    assert len(files_in(tmp_path / "plain")) == 11
    assert files_in(tmp_path / "helped") == files_in(tmp_path / "plain")


def slowly(number):
    time.sleep(0.02)
    return -number


def test_helpers_take_a_share_and_the_order_is_kept():
    results = processes.shared_with_helpers(slowly, abs, range(1, 3000), 1, os.getpid)
    for expected, result in enumerate(results, 1):
        assert abs(result) == expected
        if result > 0:  # the helper's
            break
    assert result > 0


def test_what_a_killed_helper_was_given_is_done_here():
    numbers = range(1, 150)
    # The helper ends at its first item, which it takes for its exit status.
    results = processes.shared_with_helpers(slowly, os._exit, numbers, 1, os.getpid)
    assert list(results) == [-number for number in numbers]
