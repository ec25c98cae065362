"""The devices that train together: this machine's GPUs, its CPU, or several machines."""

import functools
import shutil
import subprocess
from typing import Any

from core_tf.runtime import quietly, tf
from offenselab import machine
from offenselab.console import log
from offenselab.training import workers


class Cluster:
    def __init__(self, strategy: Any) -> None:
        self.strategy = strategy
        self.replicas: int = strategy.num_replicas_in_sync
        self.is_chief = workers.is_chief()
        self._sum = tf.function(self._sum_over_replicas, autograph=False)

    @property
    def on_cpu(self) -> bool:
        return not tf.config.list_logical_devices("GPU")

    @property
    def lacks_bfloat16(self) -> bool:
        return self.on_cpu and machine.lacks_bfloat16()

    @property
    def description(self) -> str:
        gpus = tf.config.get_visible_devices("GPU")
        names = [tf.config.experimental.get_device_details(gpu).get("device_name") for gpu in gpus]
        devices = ", ".join(name or "GPU" for name in names) or machine.cpu_as_device()
        count = workers.worker_count()
        return devices if count == 1 else f"{count} workers; this one has {devices}"

    def broadcast(self, value: float = 0.0) -> float:
        """Returns the chief's value on every worker. Each waits here until all have arrived."""
        if workers.worker_count() == 1:
            return value
        return float(self._sum(tf.constant(value if self.is_chief else 0.0, tf.float64)))

    def _sum_over_replicas(self, value: Any) -> Any:
        def once_per_worker() -> Any:
            replica = tf.distribute.get_replica_context().replica_id_in_sync_group
            local_replicas = len(self.strategy.extended.worker_devices)
            return value * tf.cast(replica % local_replicas == 0, value.dtype)

        return self.strategy.reduce("SUM", self.strategy.run(once_per_worker), axis=None)


@functools.cache
def connect() -> Cluster:
    """Returns the cluster. Workers must connect once, before TensorFlow runs anything else."""
    if workers.worker_count() > 1:
        log.info(f"Waiting for all {workers.worker_count()} workers of TF_CONFIG to start.")
        with quietly():
            cluster = Cluster(tf.distribute.MultiWorkerMirroredStrategy())
    else:
        with quietly():
            gpus = tf.config.list_logical_devices("GPU")
        # One device has nothing to mirror, and starts sooner without.
        mirrored = len(gpus) > 1
        cluster = Cluster(
            tf.distribute.MirroredStrategy(gpus) if mirrored else tf.distribute.get_strategy()
        )
    if not tf.config.list_physical_devices("GPU") and _driver_sees_a_gpu():
        log.warning(
            "This machine has an NVIDIA GPU that TensorFlow cannot use, so training runs on the "
            "CPU. Unless CUDA_VISIBLE_DEVICES hides it, install the CUDA libraries from the "
            "checkout: pip install '.[gpu]'"
        )
    return cluster


def _driver_sees_a_gpu() -> bool:
    if not (tool := shutil.which("nvidia-smi")):
        return False
    return subprocess.run([tool, "--list-gpus"], capture_output=True).stdout.startswith(b"GPU")
