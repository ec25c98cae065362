"""The settings that a recipe holds. `offenselab/recipes/` gives them their values.

A default here is that of a recipe that names no value. A flag overrides its recipe.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import MISSING
from typing import Any, TypeVar

from core_tf.config import HEADS, PROJECTED_POSITIONS
from offenselab.settings.fields import Mode, Settings, Stages, setting
from offenselab_lite.errors import UserError
from offenselab_lite.linear.features import FEATURES
from offenselab_lite.options import ABOVE_ZERO, Range
from offenselab_lite.text import PROFILES

SMALLEST_BATCH = 4  # For `min_epoch_steps`. Anything smaller is slow, and was not tried.
DEV_USES = ("early_stopping", "decision_offsets", "calibrate", "blend_linear")
_NEED_FIXED_BATCHES = ("train_batch_size", "train_step", "warmup_step", "eval_step")

AnyRecipe = TypeVar("AnyRecipe", bound="Recipe")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Recipe(Settings):
    preprocessing: str = setting(
        MISSING, "How posts are cleaned.", choices=PROFILES, shapes_records=True
    )
    balance: str = setting(
        "none",
        "How rare classes are made to count.",
        choices=("none", "oversample", "undersample", "both", "weights"),
    )
    train_on_dev: bool = setting(False, "Train on the dev set too.", shapes_records=True)
    decision_offsets: bool = setting(False, "Shift each class's logit for the best dev macro-F1.")
    calibrate: bool = setting(
        False, "Fit the probabilities to how often they come true on dev.", older=False
    )
    equal_tasks: bool = setting(
        False, "Give each task of a merge the same say on dev.", acts_in=Mode.MERGE, older=False
    )

    def __post_init__(self) -> None:
        if self.train_on_dev and self.dev_uses:
            raise UserError(
                f"A dev set that is trained on cannot serve --{' or --'.join(self.dev_uses)}. "
                f"Pass --notrain_on_dev, or --no{' --no'.join(self.dev_uses)}."
            )

    @property
    def training_splits(self) -> tuple[str, ...]:
        return ("train", "dev") if self.train_on_dev else ("train",)

    @property
    def dev_uses(self) -> list[str]:
        """The settings that make choices on the dev set."""
        return [name for name in DEV_USES if getattr(self, name, False)]

    @property
    def scores_dev(self) -> bool:
        return bool(self.dev_uses or getattr(self, "eval_step", None))

    def without_dev(self: AnyRecipe) -> AnyRecipe:
        off: dict[str, Any] = dict.fromkeys(self.dev_uses, False)
        return dataclasses.replace(self, **off)

    def applicable(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in overrides.items() if name in vars(self)}

    def with_applicable(self: AnyRecipe, values: Mapping[str, Any]) -> AnyRecipe:
        """Returns a copy with these values, and ignores those of other kinds of recipe."""
        return dataclasses.replace(self, **self.applicable(values))

    def with_batches_for(self: AnyRecipe, overrides: Mapping[str, Any]) -> AnyRecipe:
        """Stops batches from shrinking if the overrides give their size, or count in steps."""
        is_fixed = any(name in overrides for name in _NEED_FIXED_BATCHES)
        return self.with_applicable({"min_epoch_steps": 0}) if is_fixed else self

    def overridden(self: AnyRecipe, overrides: Mapping[str, Any], model: str) -> AnyRecipe:
        own = [field.name for field in dataclasses.fields(self)]
        if foreign := [name for name in overrides if name not in own]:
            raise UserError(
                f"--{foreign[0]} does not apply to --model={model}. Its recipe has: --"
                + ", --".join(own)
                + "."
            )
        # A share of the steps can only count once the recipe's own number of steps is gone.
        implied: dict[str, Any] = {"warmup_step": None} if "warmup_proportion" in overrides else {}
        if "num_train_epochs" in overrides:  # The same goes for epochs.
            implied |= self.applicable({"train_step": None})
        implied |= self.implied_off(overrides)
        return dataclasses.replace(self, **(implied | dict(overrides)))

    def implied_off(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the other uses of dev, which go off with early stopping and the offsets."""
        asked = {**vars(self), **overrides}
        if asked.get("early_stopping") or asked["decision_offsets"]:
            return {}
        return {name: False for name in ("calibrate", "blend_linear") if name in vars(self)}


@dataclasses.dataclass(frozen=True, kw_only=True)
class LinearRecipe(Recipe):
    features: str = setting(MISSING, "What a linear model counts.", choices=FEATURES)
    # These two are declared by `NetworkRecipe`, and have other defaults here.
    num_train_epochs: float | None = None  # With None, the number of rows decides.
    long_posts: str | None = None  # None reads a post whole.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.long_posts not in (None, "worst"):
            raise UserError(
                "A linear model cuts no post. Pass --long_posts=worst, or leave it out."
            )


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkRecipe(Recipe):
    max_seq_length: int = setting(
        128, "Tokens a post, with [CLS] and [SEP].", Range(3), shapes_records=True
    )
    long_posts: str = setting(
        "truncate", "How a long post is scored.", choices=("truncate", "windows", "worst")
    )
    drop_long_rows: bool = setting(
        False, "Leave long training posts out, instead of cutting them.", shapes_records=True
    )
    optimizer: str = setting(
        MISSING,
        "lamb and adamw are those of Google's ALBERT.",
        choices=("lamb", "adamw", "adam", "adadelta", "tfa_lamb"),
    )
    bias_correction: bool = setting(False, "Add Adam's bias correction to lamb or adamw.")
    learning_rate: float = setting(
        MISSING, "The peak learning rate.", ABOVE_ZERO, stages=Stages.TARGET
    )
    schedule: str = setting(
        "linear", "linear warms up and decays to 0.", choices=("linear", "constant")
    )
    train_batch_size: int = setting(MISSING, "Posts a step, over all devices.", Range(1))
    min_epoch_steps: int = setting(
        0, "Shrink batches to give an epoch this many steps.", Range(0), older=0
    )
    num_train_epochs: float = setting(MISSING, "An epoch counts oversampled repeats.", ABOVE_ZERO)
    train_step: int | None = setting(None, "Steps to train, in place of epochs.", Range(1))
    warmup_step: int | None = setting(None, "Steps of warm-up, in place of a share.", Range(0))
    warmup_proportion: float = setting(0.1, "Warm-up as a share of all steps.", Range(0, 1))
    early_stopping: bool = setting(False, "Keep the weights with the best dev macro-F1.")
    patience: int = setting(2, "Stop after this many dev scores without a new best.", Range(1))
    eval_step: int | None = setting(
        None, "Steps between dev scores. Default for early stopping: an epoch.", Range(1)
    )
    stop_on_offsets: bool = setting(
        False, "Take those dev scores with the decision offsets.", older=False
    )
    freeze: str | None = setting(
        None,
        "Parts that stay fixed on the task: embeddings, layers, pooler, all, or a K.",
        stages=Stages.TARGET,
    )
    ewc: float = setting(
        0.0,
        "The strength of elastic weight consolidation.",
        Range(0, 1e30),
        stages=Stages.AFTER_THE_FIRST,
    )
    replay: float = setting(
        0.0,
        "Source posts to mix in for each post of the task.",
        Range(0, 1000),
        stages=Stages.AFTER_THE_FIRST,
    )
    source_seed: int | None = setting(
        None,
        "The sources' seed, for --seeds to share them.",
        Range(0),
        stages=Stages.SOURCES,
        older=None,
    )
    max_source_examples: int | None = setting(
        None,
        "Train each source on a stratified sample.",
        Range(1),
        stages=Stages.SOURCES,
        older=None,
    )
    max_source_dev_examples: int | None = setting(
        None,
        "Score a sample of each source's dev set.",
        Range(1),
        stages=Stages.SOURCES,
        older=None,
    )
    held_out_tasks: str | None = setting(
        None,
        "Take these tasks' dev and test posts out of the sources, or of --task if it has none.",
        stages=Stages.ALL,
        older=None,
    )
    soft_labels: bool = setting(
        False, "Learn the annotators' votes, for the posts that have them.", older=False
    )
    fill_unknown: bool = setting(
        False, "Have a linear model guess some of the unknown labels.", older=False
    )
    teacher: str | None = setting(
        None,
        "A multi-label model, whose scores label each training post where its labels are all "
        "unknown.",
        is_path=True,
        older=None,
    )
    blend_linear: bool = setting(
        False, "Blend the network with an SVM, in weights chosen on dev.", older=False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.train_on_dev and self.eval_step:
            raise UserError(
                "--eval_step would score a dev set that is trained on. Pass --notrain_on_dev."
            )

    def batch_size(self, rows: int) -> int:
        fitting = rows // self.min_epoch_steps if self.min_epoch_steps else self.train_batch_size
        return min(self.train_batch_size, max(fitting, SMALLEST_BATCH))

    def total_steps(self, steps_per_epoch: int) -> int:
        return self.train_step or max(1, round(self.num_train_epochs * steps_per_epoch))

    def warmup_steps(self, total_steps: int, full_steps: int | None = None) -> int:
        """A run that is shorter than `full_steps` warms up for the same share of its steps."""
        if self.schedule == "constant":
            return 0
        if self.warmup_step is None:
            return round(self.warmup_proportion * total_steps)
        return round(self.warmup_step * min(1, total_steps / (full_steps or total_steps)))


@dataclasses.dataclass(frozen=True, kw_only=True)
class TransformerRecipe(NetworkRecipe):
    init_checkpoint: str | None = setting(
        None,
        "Other pretrained weights: a hub id, a folder, a trained model or moderation.",
        is_path=True,
        stages=Stages.ALL,
        shapes_records=True,
    )
    drop_base: bool = setting(
        False,
        "Tuning the ready model on your files, train every layer and give up its labels.",
        older=False,
    )
    num_hidden_layers: int | None = setting(
        None, "Run fewer of the encoder's layers.", Range(1), stages=Stages.ALL
    )
    num_attention_heads: int | None = setting(
        None, "Replaces the encoder's own number.", Range(1), stages=Stages.ALL, older=None
    )
    head: str = setting(
        "pooled",
        "What the classifier reads. The _gelu ones are Bulukin's.",
        choices=HEADS,
        stages=Stages.ALL,
    )
    extra_dense_layers: int = setting(
        0, "Hidden layers in the head.", Range(0, 16), stages=Stages.ALL
    )
    head_dropout: float = setting(0.1, "Dropout before each layer of the head.", Range(0, 0.9))
    encoder_dropout: float | None = setting(
        None, "Replaces the pretrained encoder's own rate.", Range(0, 0.9), older=None
    )
    mixed_precision: bool = setting(
        False, "Compute in float16: for GPUs, and slow on a CPU.", stages=Stages.ALL
    )
    bfloat16: bool = setting(
        False,
        "Multiply in bfloat16 to train faster, on CPUs that have it.",
        stages=Stages.ALL,
        older=False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mixed_precision and self.bfloat16:
            raise UserError("Pass --mixed_precision, which is float16, or --bfloat16, not both.")
        if self.head == "projection_gelu" and self.max_seq_length > PROJECTED_POSITIONS:
            raise UserError(
                f"--head=projection_gelu has weights for {PROJECTED_POSITIONS} positions. "
                f"Pass --max_seq_length={PROJECTED_POSITIONS} or less."
            )
        if self.head == "pooled_gelu" and not self.extra_dense_layers:
            raise UserError(
                "--head=pooled_gelu is a head with more layers. Add --extra_dense_layers=1."
            )


@dataclasses.dataclass(frozen=True, kw_only=True)
class CnnRecipe(NetworkRecipe):
    embeddings: str = setting(
        "glove",
        "The CNN's word vectors: glove, a file in GloVe's format, random, albert_base or "
        "bert_base.",
        is_path=True,
        never_paths=("glove", "random"),
        stages=Stages.ALL,
    )


# As a flag or a keyword, each is unset by default, and so leaves the recipe's value in place.
RECIPE_SETTINGS = {
    name: dataclasses.replace(declared, default=None, asks_to_train=True)
    for kind in (TransformerRecipe, CnnRecipe, LinearRecipe)
    for name, declared in kind.declared().items()
}
