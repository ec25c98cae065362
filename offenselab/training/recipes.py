"""What a recipe is. Each field is the flag of the same name, and a flag overrides its recipe."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

from core_tf.config import PROJECTED_POSITIONS
from offenselab_lite.errors import UserError

BALANCES = ("none", "oversample", "undersample", "both", "weights")
OPTIMIZERS = ("lamb", "adamw", "adam", "adadelta", "tfa_lamb")
LONG_POSTS = ("truncate", "windows", "worst")
SMALLEST_BATCH = 4  # For `min_epoch_steps`. Anything smaller is slow, and was not tried.
DEV_USES = ("early_stopping", "decision_offsets", "calibrate", "blend_linear")

AnyRecipe = TypeVar("AnyRecipe", bound="Recipe")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Recipe:
    preprocessing: str
    balance: str = "none"
    train_on_dev: bool = False
    decision_offsets: bool = False
    calibrate: bool = False
    equal_tasks: bool = False  # Each task of a merge has the same say in what dev chooses.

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
        """Switching off early stopping and offsets leaves dev alone, so its other uses go too."""
        asked = {**vars(self), **overrides}
        if asked.get("early_stopping") or asked["decision_offsets"]:
            return {}
        return {name: False for name in ("calibrate", "blend_linear") if name in vars(self)}


@dataclasses.dataclass(frozen=True, kw_only=True)
class LinearRecipe(Recipe):
    features: str
    num_train_epochs: float | None = None  # None suits the number to the rows.
    long_posts: str | None = None  # None reads a post whole.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.long_posts not in (None, "worst"):
            raise UserError(
                "A linear model cuts no post. Pass --long_posts=worst, or leave it out."
            )


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkRecipe(Recipe):
    max_seq_length: int = 128
    long_posts: str = "truncate"
    drop_long_rows: bool = False
    optimizer: str
    bias_correction: bool = False  # For lamb and adamw, which Google left without it.
    learning_rate: float
    schedule: str = "linear"
    train_batch_size: int
    min_epoch_steps: int = 0  # Few rows get smaller batches, to make this many steps.
    num_train_epochs: float
    train_step: int | None = None  # Takes the place of the epochs.
    warmup_step: int | None = None  # Takes the place of the proportion.
    warmup_proportion: float = 0.1
    early_stopping: bool = False
    patience: int = 2
    eval_step: int | None = None  # With None, early stopping scores dev after each epoch.
    stop_on_offsets: bool = False  # Those scores are taken with the decision offsets.
    freeze: str | None = None  # Parts of the network, between commas.
    ewc: float = 0.0  # The strength of elastic weight consolidation.
    replay: float = 0.0  # Rows of earlier stages for each row of this one.
    source_seed: int | None = None  # None gives the earlier stages the run's own.
    max_source_examples: int | None = None
    max_source_dev_examples: int | None = None
    held_out_tasks: str | None = None  # Between commas. Their dev and test posts are taken out.
    soft_labels: bool = False  # The annotators' votes, for the posts that have them.
    fill_unknown: bool = False  # With a linear model's scores.
    blend_linear: bool = False  # With the tuned SVM, in weights that are chosen on dev.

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
    init_checkpoint: str | None = None
    num_hidden_layers: int | None = None
    num_attention_heads: int | None = None
    head: str = "pooled"
    extra_dense_layers: int = 0
    head_dropout: float = 0.1
    encoder_dropout: float | None = None  # None keeps the pretrained encoder's own rates.
    mixed_precision: bool = False
    bfloat16: bool = False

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
    embeddings: str = "glove"


# Also the linear model of a blend or a cascade.
TUNED_LINEAR = LinearRecipe(
    preprocessing="tuned",
    features="ngrams",
    balance="weights",
    decision_offsets=True,
    calibrate=True,
)
# What suits posts from anywhere. The theses' tasks keep the settings that their figures have.
FOR_ANY_POSTS: dict[str, Any] = {"preprocessing": "reader", "long_posts": "worst"}
SETTINGS = frozenset(
    field.name
    for kind in (LinearRecipe, TransformerRecipe, CnnRecipe)
    for field in dataclasses.fields(kind)
)
