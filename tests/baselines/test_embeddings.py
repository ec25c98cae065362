import functools
import http.server
import threading
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest

from baselines import encoder_embeddings, glove, glove_embeddings, random_embeddings
from offenselab_lite import files
from offenselab_lite.errors import UserError

WORDS = ("<pad>", "<unk>", "sun", ".", "café", "absent")
FILE = "the 0.1 0.2\ncafé -1 2e-1\n. 0.5 -0.5\nsun 3 4\n"
VECTORS = np.float32([[0, 0], [0, 0], [3, 4], [0.5, -0.5], [-1, 0.2]])


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """A folder that a loopback server offers in place of GloVe's address."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setattr(glove, "_URL", f"http://127.0.0.1:{server.server_port}/glove.6B.zip")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("OFFENSELAB_CACHE_DIR", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield folder
        server.shutdown()


def write_archive(folder):
    with zipfile.ZipFile(folder / "glove.6B.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("glove.6B.50d.txt", "sun 9\n")
        archive.writestr("glove.6B.300d.txt", FILE)


def assert_read(source, **options):
    matrix, found = glove_embeddings(WORDS, source, 0, **options)
    assert (found, matrix.dtype, matrix.shape) == (3, np.float32, (6, 2))
    np.testing.assert_array_equal(matrix[:5], VECTORS)


@pytest.mark.parametrize(
    "content",
    [
        FILE,
        "\ufeff" + FILE.removeprefix("the 0.1 0.2\n").replace("\n", " \r\n\r\n"),
        FILE.replace(" ", "\t").strip(),
        "4 2\n" + FILE,
        FILE.replace("café", ". . . 7 7\n\x85 7 7\n<unk> 7 7\ncafé") + "sun 7 7\n",
    ],
)
def test_any_file_in_gloves_format_is_read(tmp_path, content):
    (tmp_path / "vectors.txt").write_bytes(content.encode())
    assert_read(tmp_path / "vectors.txt")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FILE + "moon 0.1", "line 5: 1 values.*2 numbers"),
        (FILE + "moon 1 2 3\n", "line 5: 3 values"),
        (FILE.replace("3 4", "3 nan"), "line 4: 'nan' is not a number"),
        (FILE.replace("0.1", "0,1"), "line 1: '0,1' is not a number"),
        (FILE.replace(" ", ","), "line 1: no numbers"),
        ("moon 1 2\n", "no word of the training posts"),
        ("", "no word of the training posts"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    (tmp_path / "vectors.txt").write_bytes(content.encode())
    with pytest.raises(UserError, match=f"vectors.txt.*{message}"):
        glove_embeddings(WORDS, tmp_path / "vectors.txt", 0)


def test_a_missing_file_is_explained(tmp_path):
    with pytest.raises(UserError, match=r"nowhere\.txt: No such file.*--embeddings"):
        glove_embeddings(WORDS, str(tmp_path / "nowhere.txt"), 0)


def test_missing_words_get_seeded_vectors_of_the_same_spread(tmp_path):
    (tmp_path / "vectors.txt").write_text("sun 2 -2\n")
    words = ["sun", *map(str, range(2000))]
    first, again, other = (glove_embeddings(words, tmp_path / "vectors.txt", s) for s in (1, 1, 2))
    assert first[0][1:].std() == pytest.approx(2, rel=0.05)
    np.testing.assert_array_equal(first[0], again[0])
    assert (first[0] != other[0])[1:].all()


def test_the_default_is_downloaded_once(served, tmp_path, monkeypatch):
    write_archive(served)
    monkeypatch.setattr(glove, "_SHA256", files.sha256(served / "glove.6B.zip"))
    assert_read(None, data_dir=tmp_path / "data")
    (served / "glove.6B.zip").unlink()
    assert_read(None)
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    "write",
    [write_archive, lambda folder: (folder / "glove.6B.300d.txt").write_text(FILE, "utf-8")],
)
def test_the_data_folder_comes_before_a_download(tmp_path, write):
    (tmp_path / "glove").mkdir()
    write(tmp_path / "glove")
    assert_read(None, data_dir=tmp_path)


def test_without_glove_the_alternatives_are_named(tmp_path):
    with pytest.raises(UserError) as error:
        glove_embeddings(WORDS, None, 0, data_dir=tmp_path)
    choices = [f"--embeddings={choice}" for choice in ("FILE", "random", "albert_base")]
    for part in (glove._URL, str(tmp_path / "glove"), *choices):
        assert part in str(error.value)


def test_another_archive_than_the_pinned_one_is_not_kept(served, tmp_path):
    write_archive(served)
    with pytest.raises(UserError, match=f"SHA-256 .*, not {glove._SHA256}"):
        glove_embeddings(WORDS, None, 0)
    assert not list((tmp_path / "cache").rglob("*.zip"))


def test_a_page_in_place_of_the_archive_is_explained(tmp_path):
    (tmp_path / "glove.6B.zip").write_text("<html>Please sign in</html>")
    with pytest.raises(UserError, match=r"glove\.6B\.zip is damaged.*Delete it"):
        glove_embeddings(WORDS, tmp_path / "glove.6B.zip", 0)


def test_random_vectors_are_kims():
    matrix = random_embeddings(WORDS, 1)
    assert matrix.shape == (6, 300)
    assert not matrix[:2].any()
    assert 0.24 < np.abs(matrix).max() <= 0.25
    np.testing.assert_array_equal(matrix, random_embeddings(WORDS, 1))


def test_an_encoders_word_is_the_mean_of_its_pieces():
    pieces = {"<pad>": [0], "<unk>": [0], "sun": [1], ".": [2], "café": [1, 3], "absent": []}
    signs = np.float32([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    pretrained = SimpleNamespace(
        weights={"word_embeddings/embeddings": 0.02 * signs + 0.1},
        tokenizer=SimpleNamespace(encode=lambda words: [pieces[word] for word in words]),
    )
    matrix = encoder_embeddings(WORDS, pretrained, 0)
    expected = [[0, 0], [0, 0], [0.4, -0.4], [-0.4, 0.4], [0, -0.4]]
    np.testing.assert_allclose(matrix[:5], expected, atol=1e-5)
    assert matrix[5].all()


@pytest.mark.real
def test_gloves_own_file(real_data_dir):
    paths = sorted(real_data_dir.glob("glove/glove.6B.50d*.txt"))
    if not paths:
        pytest.skip("the data folder has no glove.6B.50d")
    matrix, found = glove_embeddings(["the"], paths[0], 0)
    assert (found, matrix.shape) == (1, (1, 50))
    np.testing.assert_allclose(matrix[0, :2], [0.418, 0.24968])
