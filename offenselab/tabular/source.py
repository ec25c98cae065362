"""Opens a file or a pipe, unpacks it, and tells its format from its name."""

import bz2
import contextlib
import dataclasses
import gzip
import io
import lzma
import re
import select
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from backports import zstd

from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_PACKING_RATIO, UNPACKED_BYTES_AT_ANY_RATIO

_HEAD_BYTES = 1 << 16
_READ_AHEAD_BYTES = 1 << 19  # No unpacker takes more than this before it gives anything.
_ODD_PACKING_RATIO = 100
_PAUSE_SECONDS = 0.05  # A pipe that is silent for this long has sent all it has for now.

_FORMAT_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")
_LARGEST_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # Reddit's dumps need 2 GB.
_UNPACKERS: dict[tuple[bytes, ...], Callable[[Any], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\0",): lzma.open,
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): partial(zstd.open, options=_LARGEST_WINDOW),
}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)


@dataclass(frozen=True)
class Source:
    name: str  # Messages call the source by this name.
    head: bytes
    stream: IO[bytes]  # The stream starts at the first byte, and so repeats `head`.
    paused: bool  # The head is all that a pipe has sent so far.
    path: Path | None = None  # A pipe has None here, and can be read only once.
    file_name: Path = Path()  # The name may tell the format. In a zip archive, it is the table's.
    position: Callable[[], int] = int  # It returns how far the file on disk has been read.

    def blocks(self) -> Iterator[bytes]:
        """Yields the bytes without using up `stream`. Of a pipe, it yields only the head."""
        if self.path is None:
            yield self.head
            return
        with open_source(self.path, self.name) as again:
            yield from iter(lambda: again.stream.read(_HEAD_BYTES), b"")

    def refuse_overpacked(self) -> None:
        """Refuses a decompression bomb early, by unpacking ahead while the ratio is suspicious."""
        if self.path is None:
            return
        with open_source(self.path, self.name) as again:
            allowed = _READ_AHEAD_BYTES
            while again.position() < allowed and again.stream.read(_HEAD_BYTES):
                allowed += _HEAD_BYTES // _ODD_PACKING_RATIO

    @contextlib.contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Yields a seekable file, since xlsx and Parquet keep their index at the end."""
        if self.stream.seekable():
            yield self.stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self.stream, copy)
            yield copy

    @contextlib.contextmanager
    def on_disk(self) -> Iterator["Source"]:
        """Copies a pipe, so that `blocks` can read all of it, and more than once."""
        if self.path is not None:
            yield self
            return
        with tempfile.NamedTemporaryFile() as copy:
            shutil.copyfileobj(self.stream, copy)
            copy.flush()
            yield dataclasses.replace(self, path=Path(copy.name))


class _Stream(io.RawIOBase):
    """A stream that gives the bytes that were read already, and then the rest."""

    def __init__(self, head: bytes, read: Callable[[int], bytes]) -> None:
        self._head, self._read = io.BytesIO(head), read
        self.bytes_read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._head.read(len(buffer)) or self._read(len(buffer))
        buffer[: len(block)] = block
        self.bytes_read += len(block)
        return len(block)


def name_of(path: Path | None) -> str:
    return "Standard input" if path is None else str(path)


def is_pipe(path: Path | None) -> bool:
    """Tells whether the input can be read only once."""
    return path is None or path.is_fifo() or path.is_char_device()


def open_bytes(path: Path | None) -> io.FileIO:
    if path is None:
        return io.FileIO(sys.stdin.fileno(), closefd=False)
    if path.is_dir():
        raise UserError(f"{path} is a folder. Pass one of the files in it.")
    try:
        return io.FileIO(path)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


@contextlib.contextmanager
def open_source(
    path: Path | None, name: str | None = None, on_pause: Callable[[], None] = lambda: None
) -> Iterator[Source]:
    name = name or name_of(path)
    with open_bytes(path) as file, contextlib.ExitStack() as stack:
        if path is not None and not is_pipe(path):
            head = file.read(_HEAD_BYTES)
            file.seek(0)
            source = Source(name, head, io.BufferedReader(file), False, path, position=file.tell)
        else:
            source = _piped(file, name, on_pause)
        source = dataclasses.replace(source, file_name=path or Path())
        for signatures, unpack in _UNPACKERS.items():
            if source.head.startswith(signatures):
                packed = _Stream(b"", source.stream.read)
                source = _unpacked(source, unpack(packed), partial(getattr, packed, "bytes_read"))
                break
        if source.head.startswith(b"PK\x03\x04"):
            archive = stack.enter_context(source.seekable())
            source = _table_in_zip(dataclasses.replace(source, stream=archive))
        yield source


def _piped(file: io.FileIO, name: str, on_pause: Callable[[], None]) -> Source:
    def is_silent() -> bool:
        return not select.select([file], [], [], _PAUSE_SECONDS)[0]

    def read(size: int) -> bytes:
        if ended:  # A terminal would wait for a second Ctrl-D.
            return b""
        if is_silent():
            on_pause()
        return file.read(size)

    head, ended, paused = b"", False, False
    while len(head) < _HEAD_BYTES and not (ended or paused):
        block = file.read(_HEAD_BYTES)
        head, ended = head + block, not block
        paused = not ended and b"\n" in head and is_silent()
    return Source(name, head, io.BufferedReader(_Stream(head, read)), paused)


def _table_in_zip(source: Source) -> Source:
    """Unpacks a zip's only table. A workbook or a damaged archive goes to the xlsx reader."""
    try:
        archive = zipfile.ZipFile(source.stream)
    except (*_DAMAGE, NotImplementedError, ValueError):
        archive = None
    if archive is None or "[Content_Types].xml" in archive.namelist():
        source.stream.seek(0)
        return source
    files = [each for each in archive.namelist() if not re.search(r"(^|/)\.[^./]|/$", each)]
    tables = [
        each for each in files if format_by_name(Path(each)) or each.endswith(".xml")
    ] or files
    if len(tables) != 1:
        raise UserError(
            f"{source.name} should hold one table, but holds {len(tables)}: {tables[:9]}. Unpack "
            "it, and pass the file with the posts."
        )
    try:
        member = archive.open(tables[0])
    # The member has a password or an unknown packing method.
    except (*_DAMAGE, RuntimeError, ValueError) as error:
        raise UserError(f"Cannot unpack {source.name} ({error}). Unpack it first.") from error
    source = dataclasses.replace(source, file_name=Path(tables[0]))
    return _unpacked(source, member, lambda: archive.getinfo(tables[0]).compress_size)


def _unpacked(source: Source, file: IO[bytes], packed_bytes: Callable[[], int]) -> Source:
    total = 0

    def read(size: int) -> bytes:
        nonlocal total
        if total > max(UNPACKED_BYTES_AT_ANY_RATIO, MAX_PACKING_RATIO * packed_bytes()):
            raise UserError(
                f"{source.name} unpacks to over {MAX_PACKING_RATIO:,} times its size, which no "
                "export of posts does. If you trust it, unpack it first."
            )
        try:
            block = file.read(size)
        except _DAMAGE as error:
            raise UserError(
                f"{source.name} is a packed file that is cut short or damaged ({error}). "
                "Replace it with a whole copy."
            ) from error
        total += len(block)
        return block

    head = read(_HEAD_BYTES)
    stream = io.BufferedReader(_Stream(head, read))
    return dataclasses.replace(source, head=head, stream=stream, paused=False)


def is_gzip_name(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def unpacked_name(path: Path) -> Path:
    return Path(path.stem if path.suffix.lower() in _PACKED_SUFFIXES else path.name)


def format_by_name(path: Path) -> str | None:
    return _FORMAT_BY_SUFFIX.get(unpacked_name(path).suffix.lower())
