"""offenselab as a scikit-learn estimator."""

import tempfile
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from offenselab.api.training import train
from offenselab.data.own.labels import guess_harmless
from offenselab.settings.spec import DEFAULT_SEED


class TextClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of raw posts, with one label each.

    It holds 15% of the posts out to calibrate on, and leaves no file behind.

    Args:
        model: As in `offenselab.train`.
        harmless_label: The class of posts that need no attention. Default: told by its name.
        seed: Decides all that is random.
        settings: Any arguments of `offenselab.train` that do not name labels.

    Example:
        >>> classifier = offenselab.TextClassifier("svm").fit(log["body"], log["verdict"])
        >>> classifier.predict(["Shut up, you brainless idiot"]).tolist()
        ['remove']
    """

    def __init__(
        self,
        model: str | None = "svm",
        *,
        harmless_label: Any = None,
        seed: int = DEFAULT_SEED,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.harmless_label = harmless_label
        self.seed = seed
        self.settings = settings

    def fit(self, X: Iterable[str], y: Iterable[Any]) -> "TextClassifier":
        """Trains on the posts `X` and their labels `y`."""
        posts, classes = _posts(X), np.asarray(y)
        if classes.shape != (len(posts),):
            raise ValueError(f"y needs one label for each of the {len(posts)} posts.")
        # Training sees numbers, since classes of any type must come back as they were given.
        self.classes_, numbers = np.unique(classes, return_inverse=True)
        names = list(map(str, self.classes_))
        harmless = (
            guess_harmless(names) if self.harmless_label is None else str(self.harmless_label)
        )
        if harmless not in (None, *names):
            raise ValueError(f"harmless_label is {self.harmless_label!r}, which y does not hold.")
        frame = pd.DataFrame({"text": posts, "label": numbers})
        with tempfile.TemporaryDirectory() as folder:
            self.model_ = train(
                frame,
                # A stand-in, so that no posts are split off to test on.
                test_file=pd.DataFrame(
                    {"text": "(no post)", "label": np.repeat(range(len(names)), 10)}
                ),
                eval_tasks=[],
                model=self.model,
                harmless_label="" if harmless is None else names.index(harmless),
                seed=self.seed,
                output_dir=folder,
                **self.settings or {},
            ).model
        return self

    def predict(self, X: Iterable[str]) -> np.ndarray:
        """Returns one of `classes_` for each post of `X`."""
        probabilities = self.predict_proba(X)
        return self.classes_[np.array(self.model_.decide(probabilities), int)]

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """Returns an array `[posts, classes]`, with the columns in the order of `classes_`."""
        check_is_fitted(self)
        return self.model_.predict_proba(_posts(X))


def _posts(given: Any) -> list[str]:
    """Returns the posts as a list. A ColumnTransformer hands them over as a table of one column."""
    if isinstance(given, str) or getattr(given, "shape", ())[1:] not in ((), (1,)):
        raise ValueError("X must be one column of posts.")
    return np.asarray(given, object).ravel().tolist() if hasattr(given, "shape") else list(given)
