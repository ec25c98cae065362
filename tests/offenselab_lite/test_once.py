import os
import subprocess
import sys
import threading

import pytest

from offenselab_lite.once import once

FIRST_CALLS = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
import emoji
from offenselab_lite.text.emoji_names import name_emoji

sys.setswitchinterval(1e-5)
together = threading.Barrier(8)

def name(_):
    together.wait()
    return name_emoji("\\N{PIG FACE}", str).strip()

print(*set(ThreadPoolExecutor(8).map(name, range(8))))
"""


def test_threads_that_meet_the_first_emoji_together_all_name_it():
    done = subprocess.run([sys.executable, "-c", FIRST_CALLS], capture_output=True, text=True)
    assert done.stdout == "pig face\n", done.stderr


@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_a_fork_waits_for_what_another_thread_is_loading():
    started, release, loads = threading.Event(), threading.Event(), []

    @once
    def table():
        started.set()
        release.wait(60)
        loads.append(os.getpid())
        return len(loads)

    threading.Thread(target=table).start()
    started.wait(60)
    threading.Timer(0.1, release.set).start()
    if not (child := os.fork()):
        os._exit(len(loads) and table())
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
    assert (table(), loads) == (1, [os.getpid()])
