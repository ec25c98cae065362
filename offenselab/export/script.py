"""An export's `predict.py`, the code behind it, and its requirements.

The code is this package's own source, copied under another name. So there is no second version to
keep in step, and the copy cannot clash with an offenselab that is installed beside it.
"""

import ast
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import offenselab
from offenselab.export.parts import Parts
from offenselab_lite import text
from offenselab_lite.predictor import Description
from offenselab_lite.tokenizers.sentence_pieces import SentencePieceTokenizer

PACKAGE = "offenselab_runtime"

_ROOT = Path(offenselab.__file__).parent.parent
_SCRIPT = Path(__file__).with_name("predict.py")
_OURS = ("albert_tf", "baselines", "core_tf", "ernie_tf", "offenselab", "offenselab_lite")
_FROM_OURS = re.compile(rf"^( *)from (?=(?:{'|'.join(_OURS)})\b[\w.]* import )", re.MULTILINE)
_IMPORT_OURS = re.compile(rf"^( *)(?=import (?:{'|'.join(_OURS)})$)", re.MULTILINE)
# The SavedModel takes the place of the first, and the others' `__init__` only gathers names.
_LEFT_OUT = {"offenselab.models.neural", *_OURS}


def write_script(folder: Path) -> None:
    _copy(_SCRIPT, folder / _SCRIPT.name)
    package = folder / PACKAGE
    for source in _needed_by(_SCRIPT):
        _copy(source, package / source.relative_to(_ROOT))
    for subpackage in filter(Path.is_dir, list(package.rglob("*"))):
        (subpackage / "__init__.py").touch()
    about = f"What predict.py needs of offenselab {offenselab.__version__}. Licence: Apache-2.0."
    (package / "__init__.py").write_text(f'"""{about}"""\n', encoding="utf-8")


def requirements(saved: Description, parts: Parts) -> str:
    """Whatever shapes the text is pinned: the preprocessing to the versions of training."""
    pinned = _text_libraries(saved)
    others = ["numpy>=1.26", "tqdm>=4.66"]
    if any(
        isinstance(network.predictor.tokenizer, SentencePieceTokenizer)
        for network in parts.networks
    ):
        pinned["sentencepiece"] = metadata.version("sentencepiece")
    if parts.networks:
        from core_tf.runtime import tf

        # A SavedModel loads in the release that wrote it, and in later ones.
        others.append(f"tensorflow>={'.'.join(tf.__version__.split('.')[:2])},<3")
    if parts.has_linear:
        others += ["mmh3>=4", "safetensors>=0.4"]
    lines = [
        "# For Python 3.10 or later. Other versions of the pinned ones may read a post otherwise.",
        *(f"{name}=={version}" for name, version in sorted(pinned.items())),
        *sorted(others),
    ]
    return "\n".join(lines) + "\n"


def _text_libraries(saved: Description) -> dict[str, str]:
    """The versions that the model was trained with; for an ensemble, its first member."""
    if "libraries" in saved:
        return dict(saved["libraries"])
    inner = saved["members"][0] if "members" in saved else saved.get("inner")
    return _text_libraries(inner) if inner else text.library_versions()


def _copy(source: Path, target: Path) -> None:
    code = _FROM_OURS.sub(rf"\1from {PACKAGE}.", source.read_text(encoding="utf-8"))
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(_IMPORT_OURS.sub(rf"\1from {PACKAGE} ", code), encoding="utf-8")


def _needed_by(script: Path) -> set[Path]:
    found: set[Path] = set()
    waiting = [script]
    while waiting:
        new = set(_imported_by(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def _imported_by(source: Path) -> Iterator[Path]:
    """Our own files only. A package's `__init__` counts if a name is taken from it."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] in _OURS:
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                module = submodule if _file_of(submodule) else str(node.module)
                if module not in _LEFT_OUT and (file := _file_of(module)):
                    yield file


def _file_of(module: str) -> Path | None:
    path = _ROOT.joinpath(*module.split("."))
    files = (path.with_suffix(".py"), path / "__init__.py")
    return next(filter(Path.is_file, files), None)
