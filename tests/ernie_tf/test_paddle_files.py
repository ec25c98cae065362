import collections
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from ernie_tf.paddle_files import read_pdparams, read_tensor
from offenselab_lite.errors import UserError


class Call:
    """Pickles as a call, which a plain unpickler would make."""

    def __init__(self, function, *arguments):
        self.call = (function, arguments)

    def __reduce__(self):
        return self.call


@given(
    array=arrays.arrays(arrays.floating_dtypes(), arrays.array_shapes(min_dims=0)),
    protocol=st.integers(2, 4),
    transpose=st.booleans(),
)
def test_arrays_come_back_as_numpy_pickled_them(tmp_path_factory, array, protocol, transpose):
    state = collections.OrderedDict(weight=array.T if transpose else array)
    path = tmp_path_factory.getbasetemp() / "any.pdparams"
    path.write_bytes(pickle.dumps(state, protocol))
    np.testing.assert_equal(read_pdparams(path), dict(state))


def test_a_pickle_from_python_2_is_read(tmp_path):
    """There, names and an array's bytes are both byte strings."""
    (tmp_path / "old.pdparams").write_bytes(
        b"\x80\x02}U\x01wcnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        b"(K\x01K\x01\x85cnumpy\ndtype\nU\x02f4K\x00K\x01\x87R(K\x03U\x01<NNNJ\xff\xff\xff\xff"
        b"J\xff\xff\xff\xffK\x00tb\x89U\x04\x00\x00\xc0\xbftbs."
    )
    np.testing.assert_equal(read_pdparams(tmp_path / "old.pdparams"), {"w": [-1.5]})


@pytest.mark.parametrize(
    "make", [lambda path: Call(open, path, "w"), lambda path: Call(np.save, path, 1)]
)
def test_a_pickle_cannot_run_code(tmp_path, make):
    path = tmp_path / "weights.pdparams"
    path.write_bytes(pickle.dumps({"weight": make(str(tmp_path / "marker"))}))
    with pytest.raises(UserError, match="which was not run"):
        read_pdparams(path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "contents",
    [
        b"",
        b"<html>",
        pickle.dumps({"weight": np.ones(100)}, 4)[:-50],
        pickle.dumps([np.ones(2)], 4),
        pickle.dumps({"weight": "text"}, 4),
        pickle.dumps({"weight": np.array([None])}, 4),
        pickle.dumps({"weight": Call(np.ndarray, (1,), "O", bytes(8))}, 4),
    ],
    ids=["empty", "a page", "cut", "a list", "text", "objects", "objects from bytes"],
)
def test_anything_but_arrays_of_numbers_is_refused(tmp_path, contents):
    (tmp_path / "weights.pdparams").write_bytes(contents)
    with pytest.raises(UserError, match=r"weights\.pdparams is damaged"):
        read_pdparams(tmp_path / "weights.pdparams")


def test_a_long_dimension_takes_several_bytes(tmp_path):
    description = b"\x08\x05\x10\xba\xee\x01\x10\x02"  # Float32, 30522 by 2.
    values = np.arange(30522 * 2, dtype="<f4").reshape(-1, 2)
    (tmp_path / "table").write_bytes(bytes(16) + b"\x08\0\0\0" + description + values.tobytes())
    np.testing.assert_equal(read_tensor(tmp_path / "table"), values)


def test_a_tensor_that_is_cut_anywhere_or_overlong_is_refused(release):
    path = release / "params" / "pooled_fc.b_0"
    whole = path.read_bytes()
    for damaged in [
        *(whole[:end] for end in range(len(whole))),
        whole + bytes(4),
        b"\1" + whole[1:],
    ]:
        path.write_bytes(damaged)
        with pytest.raises(UserError, match=r"pooled_fc\.b_0 is cut short"):
            read_tensor(path)


def test_a_damaged_index_takes_no_memory(tmp_path):
    (tmp_path / "weights.pdparams").write_bytes(b"\x80\x02}r\x00\x00\x00\x01")
    tracemalloc.start()
    with pytest.raises(UserError, match="is damaged"):
        read_pdparams(tmp_path / "weights.pdparams")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7
