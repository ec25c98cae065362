"""Converts ERNIE 2.0 or BERT weights into a folder of JSON, safetensors and a vocabulary.

    python -m ernie_tf.convert --source=ERNIE_Base_en_stable-2.0.0.tar.gz --output_dir=ernie-base

Pass that folder as --init_checkpoint, or to ernie_tf.load_encoder.
"""

from pathlib import Path

from absl import app, flags

from core_tf.hub import CONFIG_FILE, WEIGHTS_FILE
from ernie_tf.presets import READABLE, load_pretrained
from ernie_tf.pretrained import write_checkpoint
from offenselab_lite.cli.exits import exiting_cleanly
from offenselab_lite.errors import UserError
from offenselab_lite.files import expanded
from offenselab_lite.tokenizers.word_pieces import VOCABULARY_FILE

_SOURCE = flags.DEFINE_string(
    "source",
    None,
    "A release archive, a model's folder, a .pdparams or .safetensors file, a Hugging Face model "
    f"id, or one of {', '.join(READABLE.presets)}.",
    required=True,
)
_OUTPUT_DIR = flags.DEFINE_string("output_dir", None, "The folder to write.", required=True)
_OVERWRITE = flags.DEFINE_bool("overwrite", False, "Replace an earlier conversion.")


def main(argv: list[str]) -> None:
    if argv[1:]:
        raise app.UsageError(f"Unexpected argument {argv[1]!r}. Flags are written --name=value.")
    folder = expanded(_OUTPUT_DIR.value).resolve()
    with exiting_cleanly():
        _check_replaceable(folder)
        pretrained = load_pretrained(_SOURCE.value)
        _check_replaceable(folder)  # The folder may have changed during a download.
        write_checkpoint(pretrained, folder, overwrite=_OVERWRITE.value)
    config = pretrained.config
    print(
        f"Wrote {folder}: {config.num_layers} layers of width {config.hidden_size}, "
        f"{sum(array.size for array in pretrained.weights.values()):,} parameters, "
        f"{config.type_vocab_size} segment types, LayerNorm epsilon {config.layer_norm_epsilon:g}."
    )


def _check_replaceable(folder: Path) -> None:
    """Refuses a folder that holds other files than ours, since all of it would be replaced."""
    if folder.is_file():
        raise UserError(f"{folder} is a file. Pass a new folder as --output_dir.")
    if folder == Path.cwd():
        raise UserError("The working folder cannot be replaced. Pass a new one as --output_dir.")
    held = {path.name for path in folder.glob("*")}
    if held and held != {CONFIG_FILE, VOCABULARY_FILE, WEIGHTS_FILE}:
        raise UserError(f"{folder} holds other files. Pass a new folder as --output_dir.")
    if held and not _OVERWRITE.value:
        raise UserError(f"{folder} holds a model already. Pass --overwrite to replace it.")


if __name__ == "__main__":
    app.run(main)
