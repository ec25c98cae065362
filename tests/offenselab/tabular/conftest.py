import pytest

from offenselab.settings.files import FileOptions
from offenselab.tabular.posts import open_posts


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reading")


@pytest.fixture(scope="module")
def read(folder):
    def read(content, name="posts.csv", labelled=False, **options):
        """The posts, with their rows in a list. With no content, the file is there already."""
        if content is not None:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        with open_posts(folder / name, FileOptions(**options), labelled=labelled) as posts:
            return posts, list(posts.rows)

    return read
