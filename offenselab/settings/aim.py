"""What a threshold or a policy is asked to achieve."""

import dataclasses

from offenselab.settings.fields import SHARE, Settings, setting
from offenselab_lite.errors import UserError


@dataclasses.dataclass(frozen=True, kw_only=True)
class Aim(Settings):
    label: str | None = setting(
        None, "The label to act on. In a policy, by default any but the harmless one."
    )
    precision: float | None = setting(
        None, "The share of flags or removals that must be right.", SHARE
    )
    recall: float | None = setting(None, "The share of abuse that must not be kept.", SHARE)
    review_share: float | None = setting(
        None, "The share of all posts that people can review.", SHARE
    )
    base_rate: float | None = setting(
        None, "The share of real traffic that is abusive.", SHARE, one_of="base rates"
    )

    def __post_init__(self) -> None:
        if self.recall and self.review_share:
            raise UserError("--recall and --review_share both set the review band. Pass one.")
        if not (self.precision or self.recall or self.review_share):
            raise UserError("Say what to aim at, with --precision, --recall or --review_share.")

    @property
    def levels(self) -> dict[str, float]:
        """The numbers that were given, by name."""
        return {name: level for name, level in vars(self).items() if level and name != "label"}

    def __str__(self) -> str:
        levels = ", ".join(f"{name} {level:g}" for name, level in self.levels.items())
        return f"{levels} on {self.label}" if self.label else levels
