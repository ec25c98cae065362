"""The flags that choose the data and how it is encoded, which training and records share."""

from collections.abc import Sequence
from pathlib import Path

from absl import flags

from offenselab.cli import own_data_flags
from offenselab.cli.setting_flags import define_choice, define_number
from offenselab.data import TASKS
from offenselab.data.own.description import CUSTOM
from offenselab.experiment.plan import DEFAULT_SEED, OF_THE_SOURCES, PROTECTIONS, Plan
from offenselab.experiment.planning import Transfer, make_plan
from offenselab.models.catalog import MODELS
from offenselab.models.families import model_for
from offenselab.training.recipes import SETTINGS
from offenselab_lite.errors import UserError

FLAGS = flags.FLAGS

flags.DEFINE_string(
    "task", None, f"One of {', '.join(TASKS)}, or {CUSTOM} for --train_file; a+b merges tasks."
)
flags.DEFINE_string("model", "albert_base", f"One of {', '.join(MODELS)}.")
flags.DEFINE_string(
    "recipe",
    None,
    "tuned, thesis, or a variant such as thesis_code. The default is thesis wherever a thesis ran "
    "the task. Any flag overrides its recipe; docs/training.md describes them.",
)
flags.DEFINE_string(
    "data_dir", None, "One folder per corpus. Default: $OFFENSELAB_DATA_DIR, else your cache."
)
flags.DEFINE_string(
    "init_checkpoint",
    None,
    "Other pretrained weights: a hub id, a folder, a trained model or moderation.",
)
define_choice("preprocessing", "How posts are cleaned.")
define_number("max_seq_length", "Tokens a post, with [CLS] and [SEP].")
flags.DEFINE_bool("drop_long_rows", None, "Leave long training posts out, instead of cutting them.")
flags.DEFINE_bool("train_on_dev", None, "Train on the dev set too.")
flags.DEFINE_bool(
    "individuals_hateful", False, "In solid, count offence aimed at an individual as hateful too."
)
define_number("max_train_examples", "Train on a stratified sample.")
define_number("max_eval_examples", "Score samples of dev and test.")
define_number("seed", "Decides all that is random.", DEFAULT_SEED)


def plan_from_flags(
    transfer: Transfer | None = None, *, lenient: bool = False, eval_tasks: Sequence[str] = ()
) -> Plan:
    """`lenient` passes over the flags that this kind of run has no use for."""
    task = FLAGS.task or (FLAGS.train_file and CUSTOM)
    if not task:
        if FLAGS.test_file:
            raise UserError("To score --test_file, pass --model_dir, or something to train on.")
        raise UserError(
            "Pass --task, or --train_file for your own posts. "
            f"Choose from: {', '.join(TASKS)}. --help says more."
        )
    own = own_data_flags.checked_for(
        [task, *(transfer.source_tasks if transfer else ()), *eval_tasks]
    )
    overrides, model = recipe_overrides(), FLAGS.model
    if FLAGS["model"].using_default_value:
        model = model_for(FLAGS.init_checkpoint, model)
    if lenient:
        overrides = make_plan(task, model, own=own).target.recipe.applicable(overrides)
        if not transfer:
            unused = (*PROTECTIONS, *OF_THE_SOURCES)
            overrides = {name: overrides[name] for name in overrides if name not in unused}
    return make_plan(
        task,
        model,
        FLAGS.recipe,
        overrides,
        transfer=transfer,
        seed=FLAGS.seed,
        max_train_examples=FLAGS.max_train_examples,
        max_eval_examples=FLAGS.max_eval_examples,
        individuals_hateful=FLAGS.individuals_hateful,
        own=own,
    )


def recipe_overrides() -> dict[str, object]:
    values = {name: FLAGS[name].value for name in sorted(SETTINGS) if name in FLAGS}
    return {name: value for name, value in values.items() if value is not None}


def path_flag(name: str) -> Path | None:
    value = FLAGS[name].value
    return Path(value).expanduser() if value else None
