"""The `offenselab` command: everything but training."""

from offenselab.cli.entry import guarded
from offenselab_lite.cli.main import COMMANDS, Command, parse_command

_SUMMARIES = {
    **{name: command.summary for name, command in COMMANDS.items()},
    "match": "Make a model that scores on the scale of your old service.",
    "compare": "Tables, matrices and significance tests over finished runs.",
    "search": "Try settings in a grid or at random, and rank them on dev.",
    "pretrain": "Train an encoder further on your unlabelled posts, by masking words.",
    "ensemble": "Average the models of several runs into one, and score it.",
    "threshold": "Set a threshold on a label, or a policy of keep, review and remove.",
    "review": "Write a sheet of doubtful labels, or of posts worth labelling.",
    "diff": "Score a model and its replacement on one labelled file.",
    "cascade": "Speed a run's network up, with a linear model for the easy posts.",
    "report": "Write a run's report.html again.",
    "audit": "Examine datasets and models for leaks, shortcuts and bias.",
}


def main(argv: list[str] | None = None) -> None:
    commands = {name: Command(f"offenselab.cli.{name}", text) for name, text in _SUMMARIES.items()}
    description = "Score posts, and compare, adjust and examine what run_classifier trained."
    guarded(parse_command("offenselab", description, commands, argv))
