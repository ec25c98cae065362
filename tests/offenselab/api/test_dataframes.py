import os
import signal

import dask.dataframe
import distributed
import pandas as pd
import pytest

import offenselab
from tests.serving import SVM


@pytest.mark.slow
def test_a_killed_worker_loses_and_repeats_no_row(tmp_path):
    posts = [f"you idiot number {n}" if n % 3 else f"nice day {n}" for n in range(399)]
    frame = pd.DataFrame({"text": [*posts, None], "id": range(400)})
    marker = tmp_path / "killed"

    def kill_once(part):
        if 200 in part.index and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    scored = offenselab.score_dask(dask.dataframe.from_pandas(frame, npartitions=8), SVM)
    cluster = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**cluster) as workers, distributed.Client(workers):
        result = scored.map_partitions(kill_once, meta=scored._meta).compute()
    model = offenselab.load(SVM)
    assert marker.exists()
    assert result.id.tolist() == list(range(400))
    assert result.prediction.tolist() == model.predict([*posts, ""])
    assert result.p_hateful.tolist() == pytest.approx(
        model.predict_proba([*posts, ""])[:, 0], abs=1e-6
    )
