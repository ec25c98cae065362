import os
import subprocess
import sys
import tempfile

import pytest

from offenselab import parallel
from offenselab_lite.errors import UserError

SCRIPT_WITHOUT_A_MAIN_GUARD = """
from offenselab import parallel

print("started")
parallel.available_cores = lambda: 2
print(list(parallel.run(pow, [(2,), (3,), (4,)], 2)))
"""


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "available_cores", lambda: 2)


def test_workers_do_not_run_the_callers_script_again(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT_WITHOUT_A_MAIN_GUARD)
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started\n[4, 9, 16]\n", "")


def test_no_more_workers_start_than_are_wanted_and_they_leave_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "available_cores", lambda: 4)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    processes = set(parallel.run(lambda _: os.getpid(), [()] * 40, None, most_workers=2))
    assert len(processes) <= 2 and os.getpid() not in processes
    assert not list(tmp_path.iterdir())


def test_a_worker_that_dies_is_a_clear_error(two_cores):
    with pytest.raises(UserError, match="A worker process was stopped"):
        list(parallel.run(os._exit, [()] * 9, 1))


def test_a_worker_that_cannot_start_is_a_clear_error(two_cores, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\nif '--pipe' in sys.orig_argv: os._exit(1)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    more_than_a_pipe_holds = bytes(2**20)
    with pytest.raises(UserError, match="A worker process was stopped"):
        list(parallel.run(len, [()] * 9, more_than_a_pipe_holds))


def test_an_error_in_a_job_reaches_the_caller_as_it_is(two_cores):
    with pytest.raises(ZeroDivisionError):
        list(parallel.run(divmod, [(1,)] * 9, 0))


def process_of(_common):
    return os.getpid()


def test_too_few_jobs_start_no_worker(two_cores):
    assert list(parallel.run(process_of, [()] * 3, None, fewest=4)) == [os.getpid()] * 3
