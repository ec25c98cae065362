"""Bytes to lines of text. What is neither Unicode nor plainly Windows-1252 is refused.

Lines are judged one by one, since exports get joined. On so little text, charset_normalizer has no
threshold that reads every Western line and refuses a Cyrillic one.
"""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn

from offenselab.tabular.records import LineError
from offenselab.tabular.source import Source
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_LINE_CHARACTERS

_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as a plain .xlsx",
    b"%PDF-": "a PDF. Export the posts as CSV",
    b"BZh91AY": "packed with bzip2. Unpack it first",
    b"\xfd7zXZ": "packed with xz. Unpack it first",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it first",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
_UNDECODED = re.compile("[\udc00-\udcff]")
# What other encodings look like when they are read as Windows-1252, and Western text does not.
_MOJIBAKE = re.compile(
    r"""[\ufffdƒˆ˜‰¸]                                     # Undefined, or hardly ever typed.
    | ([À-ÿ])(?!\1)([À-ÿ])(?!\2)[À-ÿ]                     # Cyrillic, Greek, Hebrew, Arabic.
    | (?<![\w:])[À-ÿ]{2}(?!\w)                            # Their short words.
    | [¡-¿‚„†][À-ÖØ-Þ]{2} | [À-ÿ][¡-¿]{2} | [‚¤]\S[‚¤]    # Chinese, Japanese, Korean.
    | [a-z][À-ÖØ-ÞŠŒŽŸ]                                   # Mac Roman.
    | [A-Za-zÀ-ÿ][£¥¹³¿±¶¼¾][a-zÀ-ÿ] | [a-z][ìù][a-z]     # Central European.
    | â€ | ðŸ | Ã[¡-¿]                                    # UTF-8, with a broken character.
    """,
    re.VERBOSE,
)


def _mark_undecoded(error: Any) -> tuple[str, int]:
    """As `surrogateescape` does, but for the low bytes of UTF-16 and Shift-JIS too."""
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error("mark_undecoded", _mark_undecoded)


def text_lines(source: Source, encoding: str | None) -> Iterator[str]:
    """Yields the lines with their ends, which are left as they are."""
    codec = encoding or json.detect_encoding(source.head)  # Tells UTF-8, -16 and -32 apart.
    _require_text(source, codec)
    may_be_windows = encoding is None and codec.startswith("utf-8")
    file = io.TextIOWrapper(source.stream, codec, "mark_undecoded", newline="")
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise LineError(number, f"a line may have {MAX_LINE_CHARACTERS:,} characters at most.")
        if not line.isascii():
            line = line.removeprefix("\ufeff")  # Joined files have one at each seam.
            if _UNDECODED.search(line):
                line = _as_windows_1252(number, line) if may_be_windows else _refuse(number, codec)
        yield line


def _as_windows_1252(number: int, line: str) -> str:
    text = line.encode("utf-8", "surrogateescape").decode("cp1252", "replace")
    return _refuse(number, "UTF-8 or Windows-1252") if _MOJIBAKE.search(text) else text


def _refuse(number: int, tried: str) -> NoReturn:
    raise LineError(
        number,
        f"this text is not {tried}. Pass the file's --encoding (such as cp1252, cp1251, mac_roman "
        "or shift_jis), or save it as UTF-8.",
    )


def _require_text(source: Source, codec: str) -> None:
    for signature, description in _OTHER_FILES.items():
        if source.head.startswith(signature):
            raise UserError(f"{source.name} is {description}.")
    try:
        start = codecs.getincrementaldecoder(codec)("replace").decode(source.head)
    except UnicodeError as error:
        raise UserError(f"{source.name} is not {codec} ({error}). Check --encoding.") from error
    if len(_CONTROL.findall(start)) > 2 + len(start) / 50:
        raise UserError(
            f"{source.name} is not text in {codec}, nor an xlsx or Parquet file. Export the posts "
            "as CSV, or pass the file's --encoding."
        )
