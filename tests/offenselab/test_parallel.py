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

SCRIPT_THAT_SIGNALS_ITS_GROUP = """
import os, signal, sys, time
from offenselab import parallel

parallel.available_cores = lambda: 2
for _ in parallel.run(time.sleep, [()] * 99, 0.1):
    os.killpg(0, signal.Signals[sys.argv[1]])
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


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_to_the_whole_group_leaves_no_file(tmp_path, name):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT_THAT_SIGNALS_ITS_GROUP, name],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,  # The workers hold the pipes, so the call waits for them too.
        start_new_session=True,
        timeout=60,
    )
    assert done.returncode <= 0  # Under `nohup`, the script ignores SIGHUP and finishes.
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
