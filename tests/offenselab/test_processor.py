import pytest

from offenselab import processor


@pytest.mark.parametrize(("cores", "device"), [(1, "CPU, 1 core"), (2, "CPU, 2 cores")])
def test_the_device_counts_its_cores(monkeypatch, cores, device):
    monkeypatch.setattr(processor, "available_cores", lambda: cores)
    assert processor.as_device() == device
