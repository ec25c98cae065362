"""The posts that teach what no corpus does. They are model-written and model-labelled.

Each language has a file in `written_posts/`, with a post's topic, labels and text on each line.
Whole topics are held out, and the same ones in every language.
"""

from collections.abc import Iterator
from pathlib import Path

from core_tf.credit import Credit
from offenselab.data.moderation.corpus import LABELS, Judged, moderation_corpus
from offenselab.data.sources import SourceFile

LANGUAGES = tuple("en es pt fr de it nl pl ru tr ar hi id zh ko".split())  # noqa: SIM905
HELD_OUT_TOPICS = {
    **dict.fromkeys(("cars", "strategy_games", "university_exams", "local_news"), "dev"),
    **dict.fromkeys(("fishing", "fighting_games", "chronic_pain", "music_videos"), "test"),
}

_CREDIT = Credit("The written posts", "Model-written and model-labelled", "Apache-2.0")


def _read(path: Path) -> Iterator[Judged]:
    for line in path.read_text("utf-8").splitlines()[1:]:
        topic, given, text = line.split("\t")
        known = {name: float(name in given.split(",")) for name in LABELS.names}
        yield Judged(HELD_OUT_TOPICS.get(topic, "train"), text.replace("\\n", "\n"), known)


ROWS = tuple(
    moderation_corpus(
        f"written_{language}",
        "Model-written posts like a site's, with all nine labels",
        _CREDIT,
        ((SourceFile("written", f"moderation/written_posts/{language}.tsv", shipped=True),),),
        _read,
        language=language,
    )
    for language in LANGUAGES
)
