import numpy as np
import pytest

from offenselab_lite.plurals import counted


@pytest.mark.filterwarnings("error")  # Older NumPy only warns of what newer NumPy refuses.
@pytest.mark.parametrize("kind", [int, np.int64])
def test_a_count_may_come_from_an_array(kind):
    said = [counted(kind(count), "post") for count in (0, 1, 1200)]
    assert said == ["0 posts", "1 post", "1,200 posts"]
