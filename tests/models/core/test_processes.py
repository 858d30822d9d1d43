"""Jobs on several cores."""

import subprocess
import sys
from functools import partial

import psutil
import pytest

from meibodesk.models.core.processes import run_on_all_cores


def test_every_job_is_done_in_other_processes_and_an_error_comes_back(tmp_path, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    jobs = [(tmp_path / str(number)).touch for number in range(8)]
    with pytest.raises(FileNotFoundError):
        list(run_on_all_cores([*jobs, partial(open, tmp_path / "missing")]))
    assert len(list(tmp_path.iterdir())) == 8


def test_the_processes_end_when_their_parent_is_killed():
    script = """if True:
        import os, time, functools
        from meibodesk.models.core.processes import run_on_all_cores
        os.cpu_count = lambda: 2
        for _ in run_on_all_cores([os.getpid, *[functools.partial(time.sleep, 30)] * 7]):
            print(flush=True)
    """
    with psutil.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        children = parent.children(recursive=True)
        parent.kill()
    assert len(children) >= 2
    _, alive = psutil.wait_procs(children, timeout=20)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
