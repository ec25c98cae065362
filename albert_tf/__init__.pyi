from .modeling import AlbertClassifier as AlbertClassifier
from .optimizers import LAMB as LAMB
from .optimizers import AdamW as AdamW
from .optimizers import WarmupLinearDecay as WarmupLinearDecay
from .presets import FAMILIES as FAMILIES
from .presets import load_encoder as load_encoder
from .presets import load_pretrained as load_pretrained
from .presets import load_tokenizer as load_tokenizer
