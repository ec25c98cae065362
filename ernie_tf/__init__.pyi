from .family import FAMILY as FAMILY
from .family import MINILM_FAMILY as MINILM_FAMILY
from .family import MULTILINGUAL_FAMILY as MULTILINGUAL_FAMILY
from .pretrained import PRESETS as PRESETS
from .pretrained import WordPieceTokenizer as WordPieceTokenizer
from .pretrained import load_encoder as load_encoder
from .pretrained import load_pretrained as load_pretrained
from .pretrained import load_tokenizer as load_tokenizer
