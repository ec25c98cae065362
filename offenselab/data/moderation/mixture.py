"""The task `moderation`: the corpora mixed by a table of weights. No run's seed changes it."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Mapping
from random import Random

from offenselab.data.disguises import disguise
from offenselab.data.examples import SPLITS
from offenselab.data.moderation.corpus import LABELS, not_held_out, of_split
from offenselab.data.moderation.groups import about_another_group, everyday_posts
from offenselab.data.moderation.table import CORPORA
from offenselab.data.posts import Post, wording_key
from offenselab.data.splits import Split, Splits
from offenselab.data.targets import UNKNOWN, labels_given


@dataclasses.dataclass(frozen=True)
class Weights:
    """How often an epoch holds a training post, on average."""

    flagged: float
    harmless: float
    dev_posts: int
    rare: Mapping[str, float] = dataclasses.field(default_factory=dict)  # For a post of a label.
    # A corpus about groups that only ever says "toxic" would teach that to name a group is toxic.
    teaches_toxic: bool = True

    def of(self, post: Post) -> float:
        labels = labels_given(post.target(LABELS), LABELS.names)
        return max((self.rare.get(name, self.flagged) for name in labels), default=self.harmless)


WEIGHTS = {
    "jigsaw2018": Weights(1, 0.45, 1500, {"threat": 2, "identity_hate": 1.5}),
    "dynahate": Weights(1.25, 1.5, 1500, teaches_toxic=False),
    "civil_comments": Weights(1, 1.5, 500, {"threat": 2, "sexual": 2}),
    "toxic_spans": Weights(0.12, 0, 0, {"threat": 1.5}),
    "hatemoji": Weights(1, 1, 200, teaches_toxic=False),
    "measuring_hate_speech": Weights(0.2, 0.3, 300, teaches_toxic=False),
    "hatexplain": Weights(0.25, 0.3, 300),
    "cad": Weights(0.7, 0.3, 500, teaches_toxic=False),
    "edos": Weights(0.4, 0, 0, teaches_toxic=False),
    "convabuse": Weights(2, 1, 300),
    "sbic": Weights(0.6, 1, 500, {"sexual": 1}),
    "identity_sentences": Weights(0, 0.5, 300),
    "davidson_toxic": Weights(0.1, 0.7, 300, {"identity_hate": 0.5}),
}

# Harmless and toxic posts alike, so that no disguise, length or group becomes a label.
_DISGUISED_SHARE = 0.12
_SURROUNDED_SHARE = 0.05
_REGROUPED_SHARE = 0.4
_MOST_WORDS_SURROUNDED, _MOST_WORDS_BEFORE = 25, 45  # The post must not be cut off.
_EVERYDAY_SHARE = 0.04
_TRAIN_SEED, _DEV_SEED = 43, 42


def _select(split: str, *corpora: list[Post]) -> list[Post]:
    random, chosen = Random(_TRAIN_SEED if split == "train" else _DEV_SEED), []
    is_free = not_held_out(itertools.chain(*corpora) if split == "train" else (), wording_key)
    for name, posts in zip(WEIGHTS, corpora, strict=True):
        weights, posts = WEIGHTS[name], of_split(split, posts)
        if split == "dev":
            posts = random.sample(posts, min(len(posts), weights.dev_posts))
        if split != "test" and not weights.teaches_toxic:
            posts = [post._replace(label=(UNKNOWN, *post.target(LABELS)[1:])) for post in posts]
        if split == "train":
            posts = list(filter(is_free, _drawn(posts, weights, random)))
        chosen += [post._replace(id=f"{name}:{post.id}") for post in posts]
    chosen += everyday_posts(split, int(_EVERYDAY_SHARE * len(chosen)), random)
    if split == "train":
        chosen = list(filter(is_free, _varied(chosen, random)))  # A variation may be held out too.
        random.shuffle(chosen)
    return chosen


def _drawn(posts: list[Post], weights: Weights, random: Random) -> Iterator[Post]:
    for post in posts:
        for copy in range(int(weights.of(post) + random.random())):
            yield post._replace(id=f"{post.id}-{copy + 1}")


def _varied(posts: list[Post], random: Random) -> Iterator[Post]:
    harmless = [post for post in posts if all(share == 0 for share in post.target(LABELS)[:6])]
    for drawn in posts:
        post = drawn
        if random.random() < _REGROUPED_SHARE:
            post = drawn._replace(text=about_another_group(drawn.text, random))
        chance = random.random()
        if chance < _DISGUISED_SHARE:
            yield post._replace(text=disguise(post.text, random))
        elif harmless and chance > 1 - _SURROUNDED_SHARE:
            before, after = random.choices(harmless, k=2)
            yield _surrounded(post, before, after, random)
        else:
            yield post


def _surrounded(post: Post, before: Post, after: Post, random: Random) -> Post:
    if len(post.text.split()) > _MOST_WORDS_SURROUNDED:
        return post
    opening = before.text.split()[-random.randint(1, _MOST_WORDS_BEFORE) :]
    closing = after.text.split()[: random.randint(0, _MOST_WORDS_BEFORE)]
    # A label that the post lacks is known to be missing only if the text around it lacks it too.
    target = tuple(
        own if own > 0 or own == first == last == 0 else UNKNOWN
        for own, first, last in zip(*(p.target(LABELS) for p in (post, before, after)), strict=True)
    )
    return Post(post.id, " ".join([*opening, post.text, *closing]), target)


_SETS = tuple(CORPORA[name].posts for name in WEIGHTS)
MIXTURE = Splits(*(Split(_SETS, functools.partial(_select, split)) for split in SPLITS))
