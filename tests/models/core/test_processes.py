"""Jobs on several cores."""

from functools import partial

import pytest

from meibodesk.models.core.processes import run_on_all_cores


def test_every_job_is_done_in_other_processes_and_an_error_comes_back(tmp_path, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    jobs = [(tmp_path / str(number)).touch for number in range(8)]
    with pytest.raises(FileNotFoundError):
        list(run_on_all_cores([*jobs, partial(open, tmp_path / "missing")]))
    assert len(list(tmp_path.iterdir())) == 8
