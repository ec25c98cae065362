"""Unpacks a release archive, trusting none of its names."""

import contextlib
import gzip
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from offenselab_lite.errors import UserError
from offenselab_lite.tokenizers.word_pieces import VOCABULARY_FILE

SUFFIXES = (".tar.gz", ".tgz", ".tar")


class BadArchiveError(UserError):
    """The archive itself is at fault."""


@contextlib.contextmanager
def unpacked(archive: Path) -> Iterator[Path]:
    """Yields the temporary folder that holds the release's vocabulary, config and weights."""
    with tempfile.TemporaryDirectory(prefix="ernie-") as scratch:
        try:
            _unpack(archive, Path(scratch))
        except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise BadArchiveError(
                f"{archive} is cut short, or is not a tar archive. Download it again."
            ) from error
        except OSError as error:
            raise UserError(
                f"Cannot unpack {archive} into {scratch}: {error.strerror}. "
                "If the disk is full, set TMPDIR to a folder with more room."
            ) from error
        vocabularies = list(Path(scratch).rglob(VOCABULARY_FILE))
        if len(vocabularies) != 1:
            raise BadArchiveError(
                f"{archive} should hold one model, but has {len(vocabularies)} files called "
                f"{VOCABULARY_FILE}. Unpack it, and pass the model's folder."
            )
        try:
            yield vocabularies[0].parent
        except UserError as error:  # The temporary folder is gone by the time this is read.
            raise UserError(str(error).replace(scratch, str(archive))) from error


def _unpack(archive: Path, folder: Path) -> None:
    """Copies bytes into new plain files, so no link, device or permission is ever made."""
    with tarfile.open(archive) as members:
        for member in members:
            if member.isdir():
                continue
            target = (folder / member.name).resolve()
            inside = member.isfile() and folder.resolve() in target.parents
            contents = members.extractfile(member) if inside else None
            if contents is None:
                raise BadArchiveError(
                    f"{archive} holds {member.name!r}, which is not a plain file inside the "
                    "archive's own folder. ERNIE's releases hold nothing else, so check its origin."
                )
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(contents, file)
        # tarfile stops at the last file, and gzip compares its checksum only at the very end.
        while members.fileobj.read(1 << 20):
            pass
