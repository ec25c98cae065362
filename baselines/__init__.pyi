from .cnn import CnnConfig as CnnConfig
from .cnn import KimCNN as KimCNN
from .embeddings import encoder_embeddings as encoder_embeddings
from .embeddings import glove_embeddings as glove_embeddings
from .embeddings import random_embeddings as random_embeddings
from .linear_training import train_linear as train_linear
from .presets import CNN_FAMILY as CNN_FAMILY
from .presets import LINEAR_FAMILY as LINEAR_FAMILY
