"""TensorFloat-32 needs a GPU to show, so these watch its switch."""

import pytest

import offenselab
from core_tf.runtime import tf
from offenselab.export.writing import export_model
from offenselab.models import served
from tests.serving import SVM

pytestmark = pytest.mark.trains

ALBERT = SVM.with_name("albert_base")
is_on = tf.config.experimental.tensor_float_32_execution_enabled


@pytest.mark.parametrize("exported", [False, True])
def test_networks_score_without_it_and_training_gets_it_back(exported, tmp_path, monkeypatch):
    if exported:
        export_model(ALBERT, tmp_path / "export", overwrite=False)
    model = offenselab.load(tmp_path / "export" if exported else ALBERT)
    graph = type(tf.function(lambda: 0).get_concrete_function())
    call, seen = graph._call_flat, []
    monkeypatch.setattr(graph, "_call_flat", lambda *a, **k: seen.append(is_on()) or call(*a, **k))
    model.predict_proba(["lovely day"])
    assert set(seen) == {False}
    assert is_on()


def test_it_stays_off_until_the_last_scorer_is_done():
    with served.full_float32:
        with served.full_float32:
            pass
        assert not is_on()
    assert is_on()
