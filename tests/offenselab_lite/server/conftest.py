import pytest

import offenselab_lite
from tests.serving import ATTRIBUTES, SVM, serving


@pytest.fixture(scope="session")
def model():
    return offenselab_lite.load(SVM)


@pytest.fixture(scope="session")
def suggestions(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "suggestions.jsonl"


@pytest.fixture(scope="session")
def server(suggestions):
    flags = ATTRIBUTES, "--neutral_attributes=FLIRTATION", f"--suggestions_file={suggestions}"
    with serving(SVM, *flags, keys="first,second") as running:
        yield running
