from .family import FAMILY as FAMILY
from .pretrained import PRESETS as PRESETS
from .pretrained import WordPieceTokenizer as WordPieceTokenizer
from .pretrained import load_encoder as load_encoder
from .pretrained import load_pretrained as load_pretrained
from .pretrained import load_tokenizer as load_tokenizer
