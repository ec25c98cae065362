"""An export's `predict.py`, the code behind it, and its requirements.

The code is the source of `offenselab_lite`, copied under another name. So there is no second
version to keep in step, and the copy cannot clash with an offenselab that is installed beside it.
"""

import re
from importlib import metadata
from pathlib import Path

import offenselab_lite
from offenselab.models import served
from offenselab.models.parts import Parts
from offenselab_lite.predictor import Description

PACKAGE = "offenselab_runtime"

_LITE = Path(offenselab_lite.__file__).parent
_SCRIPT = Path(__file__).with_name("predict.py")
_FOR_COMMANDS = {"server", "serve.py", "main.py"}  # predict.py imports none of these.
_OUR_NAMES = re.compile(r"\b(?:offenselab_lite|offenselab\.models)\b")


def write_script(folder: Path) -> None:
    # An export is often kept in git, which on Windows would convert its checksummed text files.
    (folder / ".gitattributes").write_bytes(b"* -text\n")
    copies = {
        path: Path(PACKAGE) / path.relative_to(_LITE)
        for path in _LITE.rglob("*.py")
        if not _FOR_COMMANDS.intersection(path.relative_to(_LITE).parts)
    }
    copies |= {Path(served.__file__): Path(PACKAGE, "served.py"), _SCRIPT: Path(_SCRIPT.name)}
    for source, place in copies.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_text(_OUR_NAMES.sub(PACKAGE, source.read_text("utf-8")), "utf-8")


def requirements(saved: Description, parts: Parts) -> str:
    """Returns requirements.txt, which pins the libraries that clean or tokenize the text."""
    pinned = {name: metadata.version(name) for name in parts.libraries} | _text_libraries(saved)
    needs_tensorflow = parts.networks and not parts.is_onnx
    # TensorFlow 2.20 does not import beside NumPy 2.6, and does not say so to pip.
    others = ["numpy>=1.26,<2.6" if needs_tensorflow else "numpy>=1.26"]
    for network in parts.networks:
        if library := getattr(network.predictor.tokenizer, "library", None):
            pinned[library] = metadata.version(library)
    # Every model needs these to tell a post's language, whatever its preprocessing.
    others += {"confusable-homoglyphs", "emoji", "wordsegment"} - pinned.keys()
    others += ["py3langid>=0.2.2,<0.4", "ahocorasick-rs>=0.22", "tomli>=2"]
    if parts.is_onnx or parts.bases or parts.has_second_opinion:
        others += ["onnxruntime>=1.20", "safetensors>=0.4"]
    if needs_tensorflow:
        from core_tf.runtime import tf

        # A SavedModel loads in the release that wrote it, and in later ones.
        others.append(f"tensorflow>={'.'.join(tf.__version__.split('.')[:2])},<3")
    if parts.has_linear:
        others += ["mmh3>=4", "safetensors>=0.4"]
    lines = [
        "# For Python 3.10 or later. Other versions of the pinned ones may read a post otherwise.",
        *(f"{name}=={version}" for name, version in sorted(pinned.items())),
        *sorted(set(others)),
    ]
    return "\n".join(lines) + "\n"


def _text_libraries(saved: Description) -> dict[str, str]:
    """Returns the versions that the model was trained with. If its parts differ, the first wins."""
    parts = [*saved.get("members", ()), *filter(None, map(saved.get, ("inner", "linear", "fast")))]
    versions: dict[str, str] = {}
    for part in reversed(parts):
        versions |= _text_libraries(part)
    return versions | saved.get("libraries", {})
