"""What the routes of one server share."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import prometheus_client as prometheus

from offenselab_lite.model import Model, Verdict
from offenselab_lite.server.access import Gate
from offenselab_lite.server.attributes import Attributes
from offenselab_lite.server.lanes import Lanes
from offenselab_lite.server.refusals import Json
from offenselab_lite.server.settings import Settings


@dataclasses.dataclass(frozen=True)
class Answer:
    body: Json
    unscored: Sequence[str] = ()  # Fields that hold a neutral value, and no score.

    @property
    def headers(self) -> dict[str, str]:
        return {"X-Offenselab-Unscored": ", ".join(self.unscored)} if self.unscored else {}


class Service:
    def __init__(self, model: Model, settings: Settings) -> None:
        self.model, self.settings = model, settings
        self.attributes = Attributes(model, settings.attributes, settings.neutral_attributes)
        self.gate = Gate(settings.keys, settings.rate_limit)
        self.lanes = Lanes(settings.max_queue)
        self.open_requests, self.is_stopping = 0, False

        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self.requests = prometheus.Counter(
            "offenselab_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.seconds = prometheus.Histogram(
            "offenselab_request_seconds", "Time to answer.", ["route"], registry=registry
        )
        self._posts = prometheus.Counter("offenselab_posts", "Posts scored.", registry=registry)
        queue = prometheus.Gauge("offenselab_queue", "Requests in the queue.", registry=registry)
        queue.set_function(lambda: self.lanes.waiting)

    async def score(self, posts: Sequence[str]) -> np.ndarray:
        """`[posts, labels]`, as the library gives them."""
        rows = await self.lanes.run(self.model.predict_proba, posts)
        self._posts.inc(len(posts))
        return rows

    async def judge(self, posts: Sequence[str]) -> list[Verdict]:
        verdicts = await self.lanes.run(self.model.judge, posts)
        self._posts.inc(len(posts))
        return verdicts
