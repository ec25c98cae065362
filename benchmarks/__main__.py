"""Times offenselab and its peers by turns. Run it on an idle machine.

The output of each section that the manual shows is saved in results/benchmarks.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from benchmarks import (
    detoxify,
    interfaces,
    limits,
    loop,
    matching,
    prediction,
    scale,
    scoring,
    serving,
    solid_gap,
    speed,
    tuning,
)
from benchmarks.turns import ROOT
from offenselab.machine import hardware, libraries
from offenselab_lite.cli.exits import exiting_cleanly
from offenselab_lite.errors import UserError, choose
from offenselab_lite.plurals import counted

SECTIONS = {
    "training": speed.training,
    "limit": speed.limit,
    "garden": speed.garden,
    "bfloat16": speed.bfloat16,
    "scoring": scoring.engines,
    "ready_model": scoring.ready_model,
    "comments": scoring.comments,
    "albert": scoring.albert,
    "interfaces": interfaces.rates,
    "detoxify": detoxify.accuracy,
    "serving": serving.load,
    "stalls": serving.stalls,
    "serving_memory": serving.memory,
    "tuning": tuning.ready_and_svm,
    "tuning_albert": tuning.albert,
    "solid_gap": solid_gap.trials,
    "matching": matching.perspective,
    "policy": loop.policy,
    "wrong_labels": loop.wrong_labels,
    "explanations": loop.explanations,
    "limits": limits.growth,
    "records": scale.records,
    "memory": scale.memory,
    "growth": scale.growth,
    "predict_growth": prediction.predict_growth,
}
_WITH_PEERS = {
    "training",
    "limit",
    "scoring",
    "ready_model",
    "comments",
    "detoxify",
    "wrong_labels",
}
_SAVED = ROOT / "results" / "benchmarks"
_PAGE = ROOT / "docs" / "results.md"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"Of {', '.join(SECTIONS)}. Default: all.")
    parser.add_argument(
        "--peers", default=".venv-peers/bin/python", help="Has benchmarks/peers.txt."
    )
    parser.add_argument(
        "--cascade",
        type=Path,
        metavar="RUN",
        help="Instead, time this davidson run and its cascade.",
    )
    arguments = parser.parse_args()
    if arguments.cascade:
        print(speed.cascade(arguments.cascade.resolve()))
        return
    named = ["scoring" if name == "one_post" else name for name in arguments.sections]
    chosen = {name: choose("section", name, SECTIONS) for name in named or SECTIONS}
    if _WITH_PEERS.intersection(chosen) and not Path(arguments.peers).exists():
        raise UserError(f"There is no {arguments.peers}. `make bench` sets it up.")
    facts: dict[str, Any] = hardware()
    machine = "{} of {processor}, {system}".format(counted(facts["cores"], "core"), **facts)
    print(machine, libraries(), "Medians, with their range.", sep="\n")
    for name, section in chosen.items():
        with tempfile.TemporaryDirectory() as scratch:
            output = section(str(Path(arguments.peers).absolute()), Path(scratch))
        print(f"\n{name}\n{output}", flush=True)
        if f"<!-- benchmark: {name} -->" in _PAGE.read_text("utf-8"):
            (_SAVED / f"{name}.txt").write_text(f"{machine}\n{output}\n", encoding="utf-8")


if __name__ == "__main__":
    with exiting_cleanly():
        main()
