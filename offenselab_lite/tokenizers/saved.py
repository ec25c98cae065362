"""Opens the tokenizer that was saved beside a network."""

from collections.abc import Callable
from pathlib import Path

from offenselab_lite.errors import UserError
from offenselab_lite.tokenizers import hub_pieces, sentence_pieces, word_pieces, words
from offenselab_lite.tokenizers.protocol import Tokenizer

_BY_FILE: dict[str, Callable[[Path], Tokenizer]] = {
    sentence_pieces.MODEL_FILE: sentence_pieces.SentencePieceTokenizer.load,
    sentence_pieces.PlainPieceTokenizer.file: sentence_pieces.PlainPieceTokenizer.load,
    words.WORDS_FILE: words.WordTokenizer.load,
    word_pieces.VOCABULARY_FILE: word_pieces.WordPieceTokenizer.load,
    hub_pieces.PIECES_FILE: hub_pieces.HubTokenizer.load,
}
TOKENIZER_FILES = tuple(_BY_FILE)


def load_tokenizer(folder: Path) -> Tokenizer:
    for name, load in _BY_FILE.items():
        if (folder / name).is_file():
            return load(folder)
    raise UserError(f"{folder} holds no tokenizer that this version knows. Upgrade offenselab.")
