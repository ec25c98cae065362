from .modeling import ErnieClassifier as ErnieClassifier
from .presets import FAMILIES as FAMILIES
from .presets import load_encoder as load_encoder
from .presets import load_pretrained as load_pretrained
from .presets import load_tokenizer as load_tokenizer
