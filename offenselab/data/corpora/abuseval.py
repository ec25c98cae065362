"""AbuseEval (Caselli et al. 2020): OLID's tweets, labelled for explicit and implicit abuse."""

from functools import partial

from core_tf.credit import Credit
from offenselab.data.corpora import olid
from offenselab.data.corpus import Corpus
from offenselab.data.posts import PostSet, Published, read_labelled
from offenselab.data.sources import on_github
from offenselab.data.splits import Split, Splits
from offenselab_lite.labels import LabelScheme

_CREDIT = Credit("AbuseEval", "Caselli et al. 2020", "CC BY-NC-SA 4.0")

LABELS = ("NOTABU", "EXP", "IMP")


_COMMIT = "tommasoc80/AbuseEval@73401ae84c703b7471197385c26f64848535a722"
_TRAINING_LABELS = on_github(
    "abuseval",
    _COMMIT,
    "data/abuseval_labels/abuseval_offenseval_train.tsv",
    "fc10bbecf5774dabbef96dfdaad42249239b4c7a820a66210d7c519cbe8bd3ad",
)
_TEST_LABELS = on_github(
    "abuseval",
    _COMMIT,
    "data/abuseval_labels/abuseval_offenseval_test.tsv",
    "5bbe7da234e0ad65ae5ea2f2854f9652f8205f9eabaec826994e72f0b8364c03",
)
_TRAINING = PostSet(
    "AbuseEval's training set",
    ((olid.TRAINING_FILE, _TRAINING_LABELS),),
    partial(read_labelled, LABELS),
    Published(13_240, "f6b399e9 67de761e e27805ad"),
)
_TEST = PostSet(
    "AbuseEval's test set",
    ((olid.source_file("testset-levela.tsv"), _TEST_LABELS),),
    partial(read_labelled, LABELS),
    Published(860, "fb68bcda 55bdc146 4a948563"),
)

_SPLITS = Splits(
    train=Split((_TRAINING, olid.TRAINING), partial(olid.hold_out, dev=False)),
    dev=Split((_TRAINING, olid.TRAINING), partial(olid.hold_out, dev=True)),
    test=Split((_TEST,)),
)
CORPUS = Corpus.published(
    "abuseval",
    LabelScheme(LABELS, harmless="NOTABU"),
    "OLID's tweets, labelled for explicit and implicit abuse",
    _SPLITS,
    _CREDIT,
    olid.CREDIT,
)
