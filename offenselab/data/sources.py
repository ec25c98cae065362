"""Finds a corpus's files, and downloads those that are missing."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from core_tf.download import cache_dir, download
from offenselab_lite.errors import UnavailableError, UserError
from offenselab_lite.files import expanded


@dataclass(frozen=True)
class SourceFile:
    corpus: str  # This names the file's folder within the data folder.
    name: str
    address: str = ""
    sha256: str | None = None  # A file without a checksum is fetched by the user.
    other_names: tuple[str, ...] = ()
    shipped: bool = False  # It comes with this package.


Layout = tuple[SourceFile, ...]  # These files together hold one set of posts.


def on_github(corpus: str, commit: str, path: str, sha256: str) -> SourceFile:
    """Describes a file in `owner/repository@commit`. It is saved without its folders."""
    address = f"https://raw.githubusercontent.com/{commit.replace('@', '/')}/{quote(path)}"
    return SourceFile(corpus, path.rpartition("/")[2], address, sha256)


def locate(
    needs: Sequence[Sequence[Layout]], data_dir: Path | None
) -> list[dict[SourceFile, Path]]:
    """Returns the paths of a layout for each need. If none is on disk, the first is downloaded."""
    root = data_root(data_dir)
    if root.is_file():
        raise UserError(f"The data folder {root} is a file. Give --data_dir a folder.")
    layouts = [_choose(choices, root) for choices in needs]
    _fetch([file for file in dict.fromkeys(sum(layouts, ())) if not _find(file, root)], root)
    return [{file: path for file in layout if (path := _find(file, root))} for layout in layouts]


def on_disk(layouts: Sequence[Layout], data_dir: Path | None) -> tuple[Path, ...]:
    """Returns the paths of the first layout whose files are all there, or else none."""
    root = data_root(data_dir)
    paths = [_find(file, root) for file in _choose(layouts, root)]
    return tuple(filter(None, paths)) if all(paths) else ()


def data_root(data_dir: Path | None) -> Path:
    return expanded(data_dir or os.environ.get("OFFENSELAB_DATA_DIR") or _default_root())


def _default_root() -> Path:
    return cache_dir() / "data"


def _choose(choices: Sequence[Layout], root: Path) -> Layout:
    whole = (layout for layout in choices if all(_find(file, root) for file in layout))
    return next(whole, choices[0])


def _find(file: SourceFile, root: Path) -> Path | None:
    if file.shipped:
        return Path(__file__).parent / file.name
    folders = (root / file.corpus, _writable_folder(file, root))
    paths = (folder / name for folder in folders for name in (file.name, *file.other_names))
    return next(filter(os.path.isfile, paths), None)


def _writable_folder(file: SourceFile, root: Path) -> Path:
    folder = root.absolute() / file.corpus
    nearest = next(filter(os.path.exists, (folder, *folder.parents)))
    # The superuser may write anywhere, but a folder marked read-only should stay as it is.
    writable = os.access(nearest, os.W_OK) and nearest.stat().st_mode & 0o222
    return folder if writable else _default_root() / file.corpus


def _fetch(missing: list[SourceFile], root: Path) -> None:
    if any(file.sha256 is None for file in missing):
        raise _missing_error("Some of this task's data has to be fetched by hand.", missing, root)
    for index, file in enumerate(missing):
        try:
            download(file.address, _writable_folder(file, root) / file.name, file.sha256)
        except UserError as error:
            # Offline, trying the rest would only repeat the wait.
            raise _missing_error(str(error), missing[index:], root) from error


def _missing_error(cause: str, missing: Iterable[SourceFile], root: Path) -> UserError:
    lines = [cause, "These files are missing:"]
    for file in missing:
        lines += [
            f"  {file.name}" + (" (downloaded for you when possible)" if file.sha256 else ""),
            f"    from {file.address}",
            f"    into {_writable_folder(file, root)}",
        ]
    lines.append("Put them there, or pass --data_dir. --task=demo needs no data files.")
    return UnavailableError("\n".join(lines))
