"""Holds what the routes of one server share: the model, the queue, the gate and the metrics."""

import copy
import dataclasses
from collections.abc import Sequence

from offenselab_lite.model import Model
from offenselab_lite.server.access import Gate
from offenselab_lite.server.attributes import Attributes
from offenselab_lite.server.lanes import Lanes
from offenselab_lite.server.metrics import Metrics
from offenselab_lite.server.refusals import Json
from offenselab_lite.server.settings import Settings
from offenselab_lite.verdicts import Verdict


@dataclasses.dataclass(frozen=True)
class Answer:
    body: Json
    unscored: Sequence[str] = ()  # These fields hold a neutral value, and no score.

    @property
    def headers(self) -> dict[str, str]:
        return {"X-Offenselab-Unscored": ", ".join(self.unscored)} if self.unscored else {}


class Service:
    def __init__(self, model: Model, settings: Settings) -> None:
        self.settings = settings
        self.gate = Gate(settings.keys, settings.rate_limit)
        self.lanes = Lanes(settings.max_queue)
        self.open_requests, self.is_stopping = 0, False
        self.metrics = Metrics(lambda: self.lanes.waiting)
        self.use(model)

    def use(self, model: Model) -> None:
        """Serves this model from now on. If it does not fit the settings, nothing changes."""
        # The attributes hold the model, so one assignment swaps both for the other threads.
        settings = self.settings
        self.attributes = Attributes(model, dict(settings.attributes), settings.neutral_attributes)
        self.metrics.model.info({"name": model.name, "checksum": model.checksum})

    def pinned(self) -> "Service":
        """Returns a view for one request, which keeps its model through a reload."""
        return copy.copy(self)

    @property
    def model(self) -> Model:
        return self.attributes.model

    async def judge(self, posts: Sequence[str], *, counted: bool = True) -> list[Verdict]:
        verdicts = await self.lanes.run(self.model.judge, posts, may_share=True)
        for verdict in verdicts if counted else ():
            self.metrics.count(verdict)
        return verdicts
