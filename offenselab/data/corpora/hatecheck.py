"""HateCheck and Multilingual HateCheck: written cases for testing a model. They are never tasks."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from offenselab.data.posts import Post, Published, read_by_id
from offenselab.data.sources import locate, on_github
from offenselab.data.tables import Column, identifier, label_column
from offenselab.tabular.names import keyword
from offenselab_lite.errors import UserError, choose
from offenselab_lite.files import sha256


class Case(NamedTuple):
    id: str
    text: str
    hateful: bool
    functionality: str  # This names what the case tests, such as "negate_neg_nh".
    group: str | None  # The case is about this protected group, if about any.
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


_FILE = on_github(
    "hatecheck",
    "paul-rottger/hatecheck-data@d84302298ceeb34f4b0dde2d8a1f4932c2caa612",
    "test_suite_cases.csv",
    "ecf0dc1e93fccc90b6f880e632b19e635c0f0a68b3157915a9e20b6938f121cf",
)
_COLUMNS = (
    Column(("test_case",), _text),
    label_column(("label_gold",), ("hateful", "non-hateful")),
    Column(("functionality",), lambda cell: identifier(cell).casefold()),
    Column(("target_ident",), _group),
    Column(("case_templ",), lambda cell: "[identity" in keyword(cell)),
)
_PUBLISHED = Published(3_728, "02e29327 b5e0a54b 86e53d5a")

# Each language has a name in its file's name, and a checksum for that file.
_MULTILINGUAL_FILES = {
    "ar": ("arabic", "134d39c3b691801e24ab53fb14d3214fea69eb2b3c5288b3f00e31ca0ece1bee"),
    "de": ("german", "ecdef4611b877120d0a8feec9c0cd0dfc1efec7ead4bbd62eaf32f6cc80d2ee0"),
    "es": ("spanish", "20d2388f4f3bafe744010a42f1ce7ddd5b2b09efa978fb0d8a0fc810487948aa"),
    "fr": ("french", "17cc2c7ec01ad28c31c1c53bbda8c7245b83e86d34017327964956ace1446586"),
    "hi": ("hindi", "ffebc31db02d59f603ac9728aa9b63d7db46de2cdc4c54468aabab82e5d8bd40"),
    "it": ("italian", "5339cd1e0d6e338c7ae9b831e74d653d6216a25120214d92b5d98d25a1c20674"),
    "nl": ("dutch", "df67042194bf33837e77126aa994e01201d84edec8f0b46acec8fed0322d595d"),
    "pl": ("polish", "88b8f9cfe4484f2e7543a7b28983b10f5942f04cc87c904c653a01318b7d1c04"),
    "pt": ("portuguese", "839bcd08e59efb9a659ab3c7e82022844a57ae5babe705323a7956d2d9461ea8"),
    "zh": ("mandarin", "d094336d73fb3b2817a04cac226687fcf91cb914deccd4d4096a85cf4a147414"),
}
LANGUAGES = tuple(_MULTILINGUAL_FILES)
_CASES_A_SIDE = 250


def load_hatecheck(data_dir: Path | None = None) -> HateCheck:
    """Reads the cases, after downloading them if they are missing."""
    [paths] = locate([[(_FILE,)]], data_dir)
    cases = _read_cases(paths[_FILE], "case_id")
    how = _PUBLISHED([Post(id_, text, "/".join(map(str, labels))) for id_, text, *labels in cases])
    return HateCheck(
        cases,
        checksums={f"{_FILE.corpus}/{_FILE.name}": sha256(paths[_FILE])},
        deviations=(f"HateCheck {how}.",) if how else (),
    )


def load_multilingual_hatecheck(language: str, data_dir: Path | None = None) -> HateCheck:
    """Returns a fixed sample of one language's cases: 250 hateful ones, and 250 others."""
    name, checksum = choose("language", language, _MULTILINGUAL_FILES)
    name = f"hatecheck_cases_final_{name}.csv"
    commit = "rewire-online/multilingual-hatecheck@a03f2caf2023a402d85064bda243e46d280408f0"
    file = on_github("multilingual_hatecheck", commit, f"MHC Final Cases/{name}", checksum)
    path = locate([[(file,)]], data_dir)[0][file]
    # A hash of the ids chooses, so that the order of the rows plays no part.
    cases = sorted(_read_cases(path, "mhc_case_id"), key=lambda case: zlib.crc32(case.id.encode()))
    hateful, harmless = ([case for case in cases if case.hateful == side] for side in (True, False))
    count = min(_CASES_A_SIDE, len(hateful), len(harmless))
    if not count:
        raise UserError(f"{path} has cases of only one label. Replace it with a whole copy.")
    found = sha256(path)
    return HateCheck(
        hateful[:count] + harmless[:count],
        checksums={f"{file.corpus}/{name}": found},
        deviations=() if found == checksum else (f"{name} differs from the published file.",),
    )


def _read_cases(path: Path, id_column: str) -> list[Case]:
    rows = read_by_id(path, (Column((id_column,), identifier), *_COLUMNS))
    return [
        Case(id_, text, label == "hateful", *about) for id_, (text, label, *about) in rows.items()
    ]
