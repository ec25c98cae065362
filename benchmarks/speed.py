"""Training ALBERT base on Davidson's posts: us against the peers, all in float32."""

import functools
import random
import statistics
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import albert_tf
from benchmarks.turns import Turn, race
from offenselab import machine
from offenselab.data import load_task
from offenselab.plain_tables import table
from offenselab_lite import manifests, text
from offenselab_lite.cores import available_cores
from offenselab_lite.tokenizers import framed

US = "offenselab"
_BATCH = 32
_MEGABATCH = 50 * _BATCH  # What `group_by_length` sorts at a time.
# The dense layers' arithmetic on a token: 11 whole layers, and the last one's keys and values.
_FORWARD_GFLOP_PER_TOKEN = (11 * 24 + 4) * 768**2 / 1e9


@functools.cache
def posts() -> list[dict]:
    examples = list(load_task("davidson").train)[:5000]
    tokenizer = albert_tf.load_tokenizer("albert_base")
    pieces = tokenizer.encode(text.clean([example.text for example in examples], "bulukin"))
    return [
        {
            "text": post.text,
            "ids": framed(ids, tokenizer, 128),
            "label": post.target.index(1),
        }
        for post, ids in zip(examples, pieces, strict=True)
    ]


def batched(chosen: Sequence[dict], size: int = _BATCH) -> list[Sequence[dict]]:
    return [chosen[first : first + size] for first in range(0, len(chosen), size)]


def training(peers: str, _: Path) -> str:
    rounds, threads = _training_rounds(), available_cores()
    grouping = "transformers, group_by_length"
    turns = race(
        {
            US: (sys.executable, "ours", "trainer"),
            "transformers, as it comes": (peers, "peers", "trainer", threads, "shuffled"),
            grouping: (peers, "peers", "trainer", threads, "grouped"),
        },
        _both_ways([posts()[-8:]]),
        rounds,
    )
    turns[grouping] = [
        turn._replace(seconds=turn.seconds * _tokens(task["shuffled"]) / _tokens(task["grouped"]))
        for task, turn in zip(rounds, turns[grouping], strict=True)
    ]
    return standings(turns, [len(_flat(task)) for task in rounds])


def limit(peers: str, _: Path) -> str:
    """How near the dense layers' arithmetic in a whole training step comes to a plain product."""
    rounds = _training_rounds()
    entries = {
        US: (sys.executable, "ours", "trainer"),
        "one product, TensorFlow": (sys.executable, "ours", "multiplier"),
        "one product, PyTorch": (peers, "peers", "multiplier", available_cores()),
    }
    turns = race(entries, _both_ways([posts()[-8:]]), rounds)
    reached = [
        3 * _FORWARD_GFLOP_PER_TOKEN * _tokens(task["shuffled"]) / turn.seconds
        for task, turn in zip(rounds, turns.pop(US), strict=True)
    ]
    rates = {name: [turn.result for turn in own] for name, own in turns.items()}
    share = statistics.median(reached) / max(map(statistics.median, rates.values()))
    rows = [[name, spread(values, 0)] for name, values in ({US: reached} | rates).items()]
    return f"{table([['', 'GFLOP/s'], *rows])}\n  We reach {share:.0%} of the faster product."


def garden(_: str, __: Path) -> str:
    """What packing gains, and what our own block gains."""
    rounds = _training_rounds()
    entries = {
        US: (sys.executable, "ours", "trainer"),
        "Model Garden's block, packed": (sys.executable, "ours", "trainer", "garden"),
        "Model Garden, padded": (sys.executable, "ours", "padded_trainer"),
    }
    return standings(
        race(entries, _both_ways([posts()[-8:]]), rounds), [len(_flat(task)) for task in rounds]
    )


def bfloat16(_: str, __: Path) -> str:
    """Against our own float32, since the peers could use bfloat16 too."""
    if machine.lacks_bfloat16():
        return "Left out: this CPU has no bfloat16 instructions."
    rounds = _training_rounds()
    entries = {
        US: (sys.executable, "ours", "trainer", "bfloat16"),
        "in float32": (sys.executable, "ours", "trainer"),
    }
    return standings(
        race(entries, _both_ways([posts()[-8:]]), rounds), [len(_flat(task)) for task in rounds]
    )


def cascade(run: Path) -> str:
    """Davidson's test set, by a run's model and by the one that `offenselab cascade` made of it."""
    folders = {US: run.with_name(f"{run.name}-cascade"), "without the cascade": run}
    entries = {
        name: (sys.executable, "ours", "scorer", manifests.require_folder(folder))
        for name, folder in folders.items()
    }
    tests = [{"text": post.text} for post in load_task("davidson", test_only=True).test]
    rounds = [{"shuffled": [tests[first::5]]} for first in range(5)]
    turns = race(entries, {"shuffled": [posts()[:64]]}, rounds)
    return standings(turns, [len(task["shuffled"][0]) for task in rounds])


def standings(turns: Mapping[str, Sequence[Turn]], sizes: Sequence[int]) -> str:
    """The ratio is taken round by round, which cancels the machine's drift."""
    rows: list[list[object]] = [["", "posts a second", "our speed as a multiple", "peak GB"]]
    for name, own in turns.items():
        rates = [size / turn.seconds for size, turn in zip(sizes, own, strict=True)]
        ratios = [turn.seconds / ours.seconds for turn, ours in zip(own, turns[US], strict=True)]
        rows.append(
            [name, spread(rates), spread(ratios, 2) * (name != US), f"{own[-1].peak_gb:.1f}"]
        )
    return table(rows)


def spread(values: Sequence[float], digits: int = 1) -> str:
    middle, low, high = (f"{each(values):,.{digits}f}" for each in (statistics.median, min, max))
    return f"{middle} ({low} to {high})"


def _training_rounds() -> list[dict[str, Sequence]]:
    """Four steps a round: batches as they are drawn, and an even spread of those that are sorted.

    Sorting only pays over a whole megabatch, which would take too long to time, so the two sides
    get different posts from it, and the sorting side's time is scaled to equal tokens.
    """
    drawn, by_length = batched(posts()[:_MEGABATCH]), _sorted_batches(posts()[:_MEGABATCH])
    return [
        {"shuffled": drawn[4 * number : 4 * number + 4], "grouped": by_length[first::12]}
        for number, first in enumerate((3, 6, 9))
    ]


def _tokens(batches: Sequence[Sequence[dict]]) -> int:
    return sum(len(post["ids"]) for batch in batches for post in batch)


def _sorted_batches(chosen: Sequence[dict]) -> list[Sequence[dict]]:
    return batched(sorted(chosen, key=lambda post: -len(post["ids"])))


def _both_ways(grouped: Sequence[Sequence[dict]]) -> dict[str, Sequence]:
    """A round's posts: in batches of one length for those who sort, and shuffled for the rest."""
    shuffled = [post for batch in grouped for post in batch]
    random.Random(0).shuffle(shuffled)
    return {"grouped": grouped, "shuffled": batched(shuffled)}


def _flat(task: Mapping[str, Sequence]) -> list[dict]:
    return [post for batch in task["grouped"] for post in batch]
