"""Decodes bytes into lines. chardet names the encoding, and a byte that misfits is an error."""

import codecs
import contextlib
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import chardet

from offenselab.tabular.records import LineError
from offenselab.tabular.source import Source, open_source
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_LINE_CHARACTERS

# Spreadsheets and databases write these encodings. Given all that it knows, chardet misreads short
# files.
_CANDIDATES = """utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp850 cp866 cp874 iso8859-2
    iso8859-5 koi8-r koi8-u mac-roman mac-cyrillic big5 cp932 cp949 euc-jp gb18030"""
_SAMPLE_BYTES = 1 << 16
_MOST_BLOCKS_SAMPLED = 4096  # That is 256 MB. A file that is ASCII so far is taken for UTF-8.
_CELL_ENDS = bytes.maketrans(b',;"\t\r', b"\n" * 5)
_UNDECODED = re.compile("[\udc00-\udcff]")
_CURE = (
    "Save the file as UTF-8. For a file of your own, you can also pass its --encoding, such as "
    "cp1252, cp1251 or shift_jis."
)


def _mark_undecoded(error: Any) -> tuple[str, int]:
    """Leaves a mark where a byte does not decode, so that the error can name its line."""
    return "\udc00", error.end


codecs.register_error("mark_undecoded", _mark_undecoded)


def detect_encoding(source: Source) -> str:
    sample = _sample(source)
    if sample.isascii() and b"\0" not in source.head[:4]:
        return "utf-8"
    encoding = chardet.detect(
        sample,
        max_bytes=_SAMPLE_BYTES,
        compat_names=False,
        include_encodings=_CANDIDATES.split(),
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise UserError(f"{source.name} is not text in any usual encoding. {_CURE}")
    # A stray byte makes chardet rule UTF-8 out, and every other line would then be garbled.
    cells = sample.splitlines()
    is_mixed = not encoding.startswith("utf") and 10 * sum(map(is_utf_8, cells)) > len(cells)
    return "utf-8" if is_mixed else encoding


def is_unicode(path: Path) -> bool:
    """Tells whether the file is surely in UTF-8, -16 or -32. Plain ASCII could be anything."""
    with contextlib.suppress(UserError), open_source(path) as source:
        return bool(_sample(source)) and detect_encoding(source).startswith("utf")
    return False


def _sample(source: Source) -> bytes:
    """Returns the first cells that are not plain ASCII. Ids and links would only dilute them."""
    if b"\0" in source.head[:4] or source.head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return source.head  # UTF-16 and UTF-32 cannot be cut into cells as bytes.
    sample = b""
    for block in islice(source.blocks(), _MOST_BLOCKS_SAMPLED):
        if not block.isascii():
            cells = block.translate(_CELL_ENDS).splitlines(keepends=True)
            sample += b"".join(cell for cell in cells if not cell.isascii())
        if len(sample) > _SAMPLE_BYTES:
            break
    return sample


def is_utf_8(cell: bytes) -> bool:
    return not _UNDECODED.search(cell.decode("utf-8", "mark_undecoded"))


def text_lines(source: Source, encoding: str) -> Iterator[str]:
    """Yields the lines with their ends, which are left as they are."""
    file = io.TextIOWrapper(source.stream, encoding, "mark_undecoded", newline="")
    try:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            require_length(number, len(line))
            if not line.isascii() and _UNDECODED.search(line):
                raise LineError(number, f"this text is not {encoding}. {_CURE}")
            yield line.removeprefix("\ufeff")  # Joined files have a byte-order mark at each seam.
    except UnicodeError as error:  # UTF-16 without its byte-order mark raises this.
        raise UserError(f"{source.name} is not {encoding} ({error}). Check --encoding.") from error


def require_length(number: int, length: int) -> None:
    if length > MAX_LINE_CHARACTERS:
        raise LineError(number, f"a line may have {MAX_LINE_CHARACTERS:,} characters at most.")
