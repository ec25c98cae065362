"""A file or a pipe: what its name says about its format, and its bytes, unzipped."""

import contextlib
import gzip
import io
import select
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from offenselab_lite.errors import UserError

_HEAD_BYTES = 1 << 16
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


@dataclass(frozen=True)
class Source:
    name: str  # For messages.
    head: bytes
    stream: IO[bytes]  # From the first byte.
    paused: bool  # The head is all that a pipe has sent so far.
    path: Path | None = None  # None for a pipe, which can be read only once.

    def blocks(self) -> Iterator[bytes]:
        """Looks ahead without using `stream` up. Of a pipe, only the head can be seen."""
        if self.path is None:
            yield self.head
            return
        with open_source(self.path, self.name, lambda: None) as again:
            yield from iter(lambda: again.stream.read(_HEAD_BYTES), b"")

    @contextlib.contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """xlsx and Parquet keep their index at the end, so a stream of one is copied first."""
        if self.stream.seekable():
            yield self.stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self.stream, copy)
            yield copy


class _Stream(io.RawIOBase):
    """Bytes that were read already, and then the rest."""

    def __init__(self, head: bytes, read: Callable[[int], bytes]) -> None:
        self._head, self._read = io.BytesIO(head), read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._head.read(len(buffer)) or self._read(len(buffer))
        buffer[: len(block)] = block
        return len(block)


def name_of(path: Path | None) -> str:
    return "Standard input" if path is None else str(path)


def is_pipe(path: Path | None) -> bool:
    """Whether it can be read only once."""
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
def open_source(path: Path | None, name: str, on_pause: Callable[[], None]) -> Iterator[Source]:
    with open_bytes(path) as file:
        if path is not None and not is_pipe(path):
            head = file.read(_HEAD_BYTES)
            file.seek(0)
            source = Source(name, head, io.BufferedReader(file), paused=False, path=path)
        else:
            source = _piped(file, name, on_pause)
        yield _unzipped(source) if source.head.startswith(b"\x1f\x8b") else source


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


def _unzipped(source: Source) -> Source:
    file = gzip.GzipFile(fileobj=source.stream)

    def read(size: int) -> bytes:
        try:
            return file.read(size)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UserError(
                f"{source.name} is a gzip file that is cut short or damaged ({error}). "
                "Replace it with a whole copy."
            ) from error

    head = read(_HEAD_BYTES)
    stream = io.BufferedReader(_Stream(head, read))
    return Source(source.name, head, stream, paused=False, path=source.path)


def is_gzip_name(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def unpacked_name(path: Path) -> Path:
    return Path(path.stem if is_gzip_name(path) else path.name)


def format_by_name(path: Path) -> str | None:
    return _FORMAT_BY_SUFFIX.get(unpacked_name(path).suffix.lower())
