"""A short, seeded run of the fuzzer's mutations, without atheris."""

import contextlib
import random

import pytest

from offenselab_lite.errors import UserError
from tests.fuzz.mutations import mutated
from tests.fuzz.seeds import seeds
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("target", TARGETS)
def test_a_damaged_input_is_read_or_refused(tmp_path, target):
    draw, sound, read = random.Random(0), seeds(target), 0

    def flipped(data):
        place = draw.randrange(len(data))
        return data[:place] + draw.randbytes(1) + data[place + 1 :]

    for _ in range(40):
        with contextlib.suppress(UserError):
            TARGETS[target](mutated(target, draw.choice(sound), draw, flipped), tmp_path)
            read += 1
    assert 0 < read < 40
