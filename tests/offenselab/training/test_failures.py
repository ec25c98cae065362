import pytest

from core_tf.runtime import tf
from offenselab.training import neural, workers
from offenselab_lite.errors import UserError

pytestmark = pytest.mark.trains

MESSAGE = 'Graph execution error:\n\n  File "step.py", line 3, in step\n\nthe real cause'


@pytest.mark.parametrize(
    ("kind", "blames_another"),
    [
        (tf.errors.InternalError, False),
        (tf.errors.UnknownError, False),
        (tf.errors.UnavailableError, True),
    ],
)
def test_a_failure_on_a_cluster_names_its_cause(monkeypatch, kind, blames_another):
    def fail(_job):
        raise kind(None, None, MESSAGE)

    monkeypatch.setattr(neural, "_train", fail)
    monkeypatch.setattr(workers, "worker_count", lambda: 2)
    with pytest.raises(UserError, match="the real cause") as caught:
        neural.train(None)
    assert ("Another worker" in str(caught.value)) == blames_another
    assert "step.py" not in str(caught.value)
