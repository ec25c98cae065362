"""Speed, memory and scale, measured against peers. `make bench` runs it all."""

import offenselab_lite  # noqa: F401 (It turns telemetry off, in the peers' processes too.)
