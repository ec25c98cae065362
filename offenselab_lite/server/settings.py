"""How a server is set up."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

KEYS_VARIABLE = "OFFENSELAB_API_KEYS"


@dataclasses.dataclass(frozen=True)
class Settings:
    """Each field but `keys` is the flag of the same name."""

    host: str = "127.0.0.1"
    port: int = 8000
    public_url: str | None = None
    keys: tuple[str, ...] = dataclasses.field(default=(), repr=False)
    allow_no_keys: bool = False
    rate_limit: float | None = None
    max_queue: int = 64
    attributes: Mapping[str, tuple[str, ...]] = dataclasses.field(default_factory=dict)
    neutral_attributes: tuple[str, ...] = ()
    suggestions_file: Path | None = None
