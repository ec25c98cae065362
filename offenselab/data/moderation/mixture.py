"""The task `moderation`: the corpora mixed by their weights. No run's seed changes it."""

import collections
import functools
import itertools
import math
import re
from collections.abc import Iterator
from random import Random

from offenselab.data.corpus import Corpus
from offenselab.data.disguises import disguise
from offenselab.data.examples import SPLITS, UNKNOWN, stratum
from offenselab.data.moderation.corpus import LABELS, not_held_out, of_split
from offenselab.data.moderation.groups import about_another_group, everyday_posts
from offenselab.data.moderation.table import CORPORA
from offenselab.data.moderation.weights import WEIGHTS, Weights
from offenselab.data.posts import Post, wording_key
from offenselab.data.splits import Split, Splits

# Harmless and toxic posts are varied alike, so that no style, length or group becomes a label.
_DISGUISED_SHARE = 0.12
_SURROUNDED_SHARE = 0.15
_REGROUPED_SHARE = 0.4
_UNPUNCTUATED_SHARE = 0.1
_SMILING_SHARE = 0.04
_PUNCTUATION = re.compile(r"[.,;:!?]+(?=\s|$)|[¡¿،؟।，。！？、]")
_SMILES = ("❤️", "❤️", "<3", ":)", "😊", "🙂", "😘", "🥰", "😂", "👍", "🙏", "✨", "💕")
# A post must not be cut off by the text before it. A token has about four bytes in any script.
_MOST_FILLERS, _MOST_BYTES_OF_A_SHORT_POST = 3, 120
_EVERYDAY_SHARE = 0.02
_KEEPS_LONE_ZEROS_SHARE = 0.3
_TRAIN_SEED, _DEV_SEED = 45, 42


def _select(split: str, *corpora: list[Post]) -> list[Post]:
    random, chosen = Random(_TRAIN_SEED if split == "train" else _DEV_SEED), []
    is_free = not_held_out(itertools.chain(*corpora) if split == "train" else (), wording_key)
    for (name, weights), posts in zip(WEIGHTS.items(), corpora, strict=True):
        posts = of_split(split, posts)
        if split == "dev":
            # Each corpus has its own seed, so that more written posts change no other sample.
            posts = _dev_sample(posts, weights, Random(name))
        if split == "train":
            posts = list(filter(is_free, _drawn(posts, weights, random)))
            posts = _with_fewer_lone_zeros([_with_implied(p, weights) for p in posts], random)
        if split != "test" and not weights.teaches_toxic:
            posts = [post._replace(label=(UNKNOWN, *post.label[1:])) for post in posts]
        chosen += [post._replace(id=f"{name}:{post.id}") for post in posts]
    chosen += everyday_posts(split, int(_EVERYDAY_SHARE * len(chosen)), random)
    if split == "train":
        chosen = list(filter(is_free, _varied(chosen, random)))  # A variation may be held out too.
        random.shuffle(chosen)
    return chosen


def _is_flagged(post: Post) -> bool:
    return any(stratum(post.label))


def _dev_sample(posts: list[Post], weights: Weights, random: Random) -> list[Post]:
    sample = []
    for is_flagged, most in zip((True, False), weights.dev_posts, strict=True):
        side = [post for post in posts if _is_flagged(post) == is_flagged]
        sample += random.sample(side, min(len(side), most))
    return sample


def _drawn(posts: list[Post], weights: Weights, random: Random) -> Iterator[Post]:
    for post in posts:
        for copy in range(int(weights.of(post) + random.random())):
            yield post._replace(id=f"{post.id}-{copy + 1}")


def _with_implied(post: Post, weights: Weights) -> Post:
    if not (weights.implied and _is_flagged(post)):
        return post
    target = (
        weights.implied.get(name, UNKNOWN) if math.isnan(share) else share
        for name, share in zip(LABELS.names, post.label, strict=True)
    )
    return post._replace(label=tuple(target))


def _with_fewer_lone_zeros(posts: list[Post], random: Random) -> list[Post]:
    """Makes most posts forget the labels that their corpus knows only as 0.

    A corpus that only says whether a post offends knows that its harmless posts are no threats, but
    never which posts are. It would teach that there are no threats in its language.
    """
    is_given = [any(column) for column in zip(*(stratum(p.label) for p in posts), strict=True)]
    if not any(is_given):  # A corpus of everyday talk is there for its zeros, so it keeps them.
        return posts

    def forgetting(post: Post) -> Post:
        pairs = zip(post.label, is_given, strict=True)
        return post._replace(label=tuple(share if given else UNKNOWN for share, given in pairs))

    return [p if random.random() < _KEEPS_LONE_ZEROS_SHARE else forgetting(p) for p in posts]


def _varied(posts: list[Post], random: Random) -> Iterator[Post]:
    fillers = collections.defaultdict(list)
    for post in posts:
        if post.label[0] == 0 and not _is_flagged(post) and _is_short(post):
            fillers[_language(post)].append(post)
    for drawn in posts:
        post, chance = drawn._replace(text=_reworded(drawn.text, random)), random.random()
        if chance < _DISGUISED_SHARE:
            yield post._replace(text=disguise(post.text, random))
        elif chance > 1 - _SURROUNDED_SHARE and _is_short(post) and fillers[_language(post)]:
            around = random.choices(fillers[_language(post)], k=random.randint(1, _MOST_FILLERS))
            yield _surrounded(post, around, random)
        else:
            yield post


def _language(post: Post) -> str:
    corpus = CORPORA.get(post.id.partition(":")[0])
    return corpus.language if corpus else "en"


def _is_short(post: Post) -> bool:
    return len(post.text.encode(errors="replace")) <= _MOST_BYTES_OF_A_SHORT_POST


def _reworded(text: str, random: Random) -> str:
    if random.random() < _REGROUPED_SHARE:
        text = about_another_group(text, random)
    if random.random() < _UNPUNCTUATED_SHARE:
        text = _PUNCTUATION.sub(" ", text).strip() or text
    if random.random() < _SMILING_SHARE:
        text = f"{text} {random.choice(_SMILES)}"
    return text


def _surrounded(post: Post, around: list[Post], random: Random) -> Post:
    texts = [each.text for each in around]
    texts.insert(random.randint(0, len(texts)), post.text)
    stop = random.choice(("", ".", "."))
    text = " ".join(each + stop * each[-1].isalnum() for each in texts)
    # A label that the post lacks is known to be missing only if the text around it lacks it too.
    target = tuple(
        own if own > 0 or own == 0 == sum(others) else UNKNOWN
        for own, *others in zip(post.label, *(each.label for each in around), strict=True)
    )
    return Post(post.id, text, target)


_SETS = tuple(CORPORA[name].posts for name in WEIGHTS)
MIXTURE = Splits(*(Split(_SETS, functools.partial(_select, split)) for split in SPLITS))
CORPUS = Corpus.published(
    "moderation",
    LABELS,
    "The ready model's mixture of corpora, each with some of the labels",
    MIXTURE,
    *dict.fromkeys(CORPORA[name].credit for name in WEIGHTS),
    scored_on=tuple(WEIGHTS),
)
