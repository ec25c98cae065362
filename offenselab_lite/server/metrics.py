"""Keeps the counts that `/metrics` shows. They hold no text of a post or of a site's rules."""

from collections.abc import Callable

import prometheus_client as prometheus

from offenselab_lite.verdicts import Verdict

_SCORE_BUCKETS = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class Metrics:
    def __init__(self, waiting: Callable[[], int]) -> None:
        self.registry = registry = prometheus.CollectorRegistry()

        def counter(name: str, meaning: str, *by: str) -> prometheus.Counter:
            return prometheus.Counter(f"offenselab_{name}", meaning, by, registry=registry)

        prometheus.ProcessCollector(registry=registry)
        self.requests = counter("requests", "Requests answered.", "route", "status")
        self.reloads = counter("reloads", "Reloads on SIGHUP.", "result")
        self._posts = counter("posts", "Posts scored.")
        self._verdicts = counter("verdicts", "Posts judged.", "outcome", "language")
        self._labels = counter("labels", "Labels given.", "label", "language")
        self.seconds = prometheus.Histogram(
            "offenselab_request_seconds", "Time to answer.", ["route"], registry=registry
        )
        self._scores = prometheus.Histogram(
            "offenselab_score", "Scores.", ["label"], registry=registry, buckets=_SCORE_BUCKETS
        )
        self.model = prometheus.Info("offenselab_model", "What is in service.", registry=registry)
        queue = prometheus.Gauge("offenselab_queue", "Requests in the queue.", registry=registry)
        queue.set_function(waiting)

    def count(self, verdict: Verdict) -> None:
        """Counts a verdict. Without a policy, its outcome follows `flagged`."""
        outcome = verdict.outcome or {True: "flagged", False: "keep", None: "none"}[verdict.flagged]
        language = verdict.language or "und"
        self._posts.inc()
        self._verdicts.labels(outcome, language).inc()
        for label in {*verdict.labels, *(verdict.base_labels or ())}:
            self._labels.labels(label, language).inc()
        for label, score in ((verdict.base_scores or {}) | verdict.scores).items():
            self._scores.labels(label).observe(score)
