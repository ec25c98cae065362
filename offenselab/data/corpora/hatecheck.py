"""HateCheck (Röttger et al. 2021): written cases for testing a model. It is never a task."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from offenselab.data.columns import Column, identifier, keyword, label_column
from offenselab.data.posts import Post, Published, read_by_id
from offenselab.data.sources import SourceFile, locate, on_github
from offenselab_lite.files import sha256


class Case(NamedTuple):
    id: str
    text: str
    hateful: bool
    functionality: str  # What the case tests, such as "negate_neg_nh".
    group: str | None  # The protected group that it is about, if any.
    from_shared_template: bool  # Every group has the same sentence, with its own name in it.


@dataclass(frozen=True)
class HateCheck:
    cases: list[Case]
    checksums: Mapping[str, str]
    deviations: tuple[str, ...]


def _text(cell: str) -> str:
    if not cell.strip():
        raise ValueError("filled in")
    return cell


def _group(cell: str) -> str | None:
    name = " ".join(keyword(cell).split())
    # R and pandas have their own ways to write an empty cell.
    return None if name in ("", "na", "nan") else name.capitalize()


_FILE = SourceFile(
    "hatecheck",
    "test_suite_cases.csv",
    on_github(
        "paul-rottger/hatecheck-data",
        "d84302298ceeb34f4b0dde2d8a1f4932c2caa612",
        "test_suite_cases.csv",
    ),
    "ecf0dc1e93fccc90b6f880e632b19e635c0f0a68b3157915a9e20b6938f121cf",
)
_COLUMNS = (
    Column(("case_id",), identifier),
    Column(("test_case",), _text),
    label_column(("label_gold",), ("hateful", "non-hateful")),
    Column(("functionality",), lambda cell: identifier(cell).casefold()),
    Column(("target_ident",), _group),
    Column(("case_templ",), lambda cell: "[identity" in keyword(cell)),
)
_PUBLISHED = Published(3_728, "02e29327 b5e0a54b 86e53d5a")


def load_hatecheck(data_dir: Path | None = None) -> HateCheck:
    """Reads the cases, after downloading them if they are missing."""
    [paths] = locate([[(_FILE,)]], data_dir)
    cases = [
        Case(id_, text, label == "hateful", *about)
        for id_, (text, label, *about) in read_by_id(paths[_FILE], _COLUMNS).items()
    ]
    how = _PUBLISHED([Post(id_, text, "/".join(map(str, labels))) for id_, text, *labels in cases])
    return HateCheck(
        cases,
        checksums={f"{_FILE.corpus}/{_FILE.name}": sha256(paths[_FILE])},
        deviations=(f"HateCheck {how}.",) if how else (),
    )
