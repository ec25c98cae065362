import numpy as np
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from offenselab_lite.arrays import write_arrays

TYPES = st.sampled_from(["f4", "f8", "f2", "i8", "i4", "u1", "?", ">f4"])
ARRAYS = hnp.arrays(TYPES, hnp.array_shapes(min_dims=0, min_side=0))


@given(st.dictionaries(st.text(min_size=1), ARRAYS | ARRAYS.map(np.transpose), max_size=4))
def test_the_library_reads_what_we_write(tmp_path_factory, arrays):
    path = tmp_path_factory.getbasetemp() / "arrays.safetensors"
    write_arrays(path, arrays)
    read = safetensors.numpy.load(path.read_bytes())
    np.testing.assert_equal(read, arrays)
    assert {name: (a.shape, a.dtype.name) for name, a in read.items()} == {
        name: (a.shape, a.dtype.name) for name, a in arrays.items()
    }
