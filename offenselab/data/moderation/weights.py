"""Sets how much of each corpus the mixture takes.

The corpora differ in how many of their posts offend. These weights bring that share to about a
third in every language, so that a post's language says little about its labels.
"""

import dataclasses
from collections.abc import Mapping

from offenselab.data.examples import labels_given
from offenselab.data.moderation.corpus import LABELS
from offenselab.data.moderation.written import LANGUAGES
from offenselab.data.posts import Post


@dataclasses.dataclass(frozen=True)
class Weights:
    """Says how often an epoch holds each of a corpus's training posts, on average."""

    flagged: float
    harmless: float
    # Dev takes at most this many flagged and harmless posts. In all, four in five are harmless, as
    # on a site.
    dev_posts: tuple[int, int]
    # A post with one of these labels gets this weight in place of `flagged`.
    rare: Mapping[str, float] = dataclasses.field(default_factory=dict)
    # A corpus about groups that only ever says "toxic" would teach that to name a group is toxic.
    teaches_toxic: bool = True
    # A flagged post is trained towards these targets where its labels are unknown, since the
    # corpus's subject implies them.
    implied: Mapping[str, float] = dataclasses.field(default_factory=dict)

    def of(self, post: Post) -> float:
        labels = labels_given(post.target(LABELS), LABELS.names)
        return max((self.rare.get(name, self.flagged) for name in labels), default=self.harmless)


_ONLY_WRITTEN = {"self_harm": 2, "spam": 2, "threat": 2}  # Hardly any corpus has these labels.

WEIGHTS = {
    "written_en": Weights(1.6, 1.8, (220, 600), _ONLY_WRITTEN),
    **{f"written_{each}": Weights(1.6, 1.8, (50, 120), _ONLY_WRITTEN) for each in LANGUAGES[1:]},
    "jigsaw2018": Weights(1.2, 0.55, (330, 900), {"threat": 2, "identity_hate": 1.5}),
    "dynahate": Weights(1.65, 1.95, (450, 500), teaches_toxic=False),
    "civil_comments": Weights(1.5, 1.7, (120, 266), {"threat": 2, "sexual": 2}),
    "toxic_spans": Weights(0.25, 0, (0, 0), {"threat": 1.5}),
    "unmarked_sentences": Weights(0, 0.4, (0, 0)),
    "wikipedia_parts": Weights(0, 0.4, (0, 0)),
    "news_parts": Weights(0, 1, (0, 0)),
    "hatemoji": Weights(0.8, 0.8, (30, 80), teaches_toxic=False),
    "measuring_hate_speech": Weights(0.15, 0.2, (30, 100), teaches_toxic=False),
    "hatexplain": Weights(0.2, 0.25, (30, 100)),
    "cad": Weights(0.7, 0.25, (50, 300), teaches_toxic=False),
    "edos": Weights(0.4, 0, (0, 0), teaches_toxic=False),
    "convabuse": Weights(2, 1, (50, 200)),
    "sbic": Weights(0.5, 1, (70, 120), {"sexual": 1}),
    "identity_sentences": Weights(0, 0.35, (0, 200)),
    "davidson_toxic": Weights(0.06, 0.6, (20, 100), {"identity_hate": 0.5}),
    "sms_spam": Weights(0.8, 0.2, (30, 150)),
    "goemotions": Weights(0, 0.5, (0, 2200)),
    "topical_chat": Weights(0, 0.25, (0, 400)),
    "told_br": Weights(0.8, 0.32, (40, 160), {"identity_hate": 2}),
    "tupy": Weights(1, 0.25, (20, 100), {"identity_hate": 2}),
    "offenseval_tr": Weights(0.6, 0.25, (60, 260)),
    "cold": Weights(0.16, 0.25, (60, 260), implied={"identity_hate": 0.8}),
    "kmhas": Weights(0.5, 0.8, (40, 160), {"identity_hate": 1}),
    "beep": Weights(0.25, 0.8, (20, 100), {"identity_hate": 0.7}),
    "gahd": Weights(1.7, 1.1, (50, 160), teaches_toxic=False),
    "germeval2018": Weights(1, 0.9, (40, 160)),
    "mlma_ar": Weights(0.4, 1, (15, 60), {"identity_hate": 1.2}),
    "mlma_fr": Weights(0.25, 1, (15, 60), {"identity_hate": 1.2}),
    "mpold": Weights(2, 1, (40, 160)),
    "uli_hi": Weights(0.7, 1.1, (50, 200)),
    "ru_distorted": Weights(2, 1, (50, 200)),
    "toxifrench": Weights(1.5, 2.5, (25, 78)),
    **{f"tatoeba_{language}": Weights(0, 0.6, (0, 50)) for language in LANGUAGES[1:]},
}
