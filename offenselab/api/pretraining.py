"""Masked-word training from Python."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from offenselab.api.errors import flags_as_arguments
from offenselab.experiment import pretraining
from offenselab.settings.request import PRETRAINING_SETTINGS, Request


def pretrain(
    posts: str | os.PathLike[str] | Iterable[str] | None = None,
    *,
    output_dir: str | os.PathLike[str],
    overwrite: bool = False,
    **settings: Any,
) -> pretraining.Outcome:
    """Trains an encoder further on unlabelled posts. The same call again resumes.

    It returns the `folder`, which is an `init_checkpoint`, and the held-out `loss_before` and
    `loss_after`.

    Args:
        posts: The path of a file, or the texts, such as a DataFrame's column. Or else pass `task`.
        output_dir: A new or empty folder.
        overwrite: Whether to replace an earlier pretraining in that folder.
        **settings: The flags of `offenselab pretrain`, by name.

    Example:
        >>> posts = log["body"][:50]
        >>> offenselab.pretrain(posts, init_checkpoint=encoder, output_dir="ours").folder.name
        'ours'
    """
    if unknown := settings.keys() - set(PRETRAINING_SETTINGS):
        raise TypeError(f"pretrain() has no argument {min(unknown)!r}.")
    if hasattr(posts, "columns"):
        raise TypeError("Pass the DataFrame's column of posts, and not the whole of it.")
    with flags_as_arguments([posts, output_dir, *settings.values()]):
        request = Request.from_dict(settings | {"overwrite": overwrite})
        folder = Path(output_dir).expanduser()
        if isinstance(posts, str | os.PathLike):
            return pretraining.pretrain(Path(posts).expanduser(), folder, request)
        # An empty cell of a DataFrame is NaN or None.
        texts = None if posts is None else (post for post in posts if isinstance(post, str))
        return pretraining.pretrain(texts, folder, request)
