"""Starts a process for each GPU or, on a CPU, for each share of the cores.

Detectron2 0.6's `launch` knows only NCCL, and its successor picks NCCL whenever there is a GPU.
"""

import multiprocessing
import socket
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from multiprocessing.queues import SimpleQueue

import torch
from detectron2.utils import comm
from torch import distributed
from torch.multiprocessing.spawn import ProcessException, spawn

from spotting.errors import SpottingError

_PATIENCE = timedelta(hours=2)  # a process may wait out another's share of a long evaluation


@dataclass(frozen=True)
class Cluster:
    processes: int  # on each machine
    machines: int
    machine_rank: int
    url: str  # where the first machine listens, or "auto" for a free port on the only one
    cuda: bool


def launch(job: Callable[[], object], cluster: Cluster) -> None:
    """Runs `job` in each of this machine's processes. Their SpottingError is raised here."""
    _check(cluster)
    if cluster.processes * cluster.machines == 1:
        job()
        return
    url = f"tcp://127.0.0.1:{free_port()}" if cluster.url == "auto" else cluster.url
    work = partial(_work, job, cluster, url)
    if cluster.processes == 1:
        work(0)
        return
    errors = multiprocessing.get_context("spawn").SimpleQueue()
    try:
        spawn(_as_child, (work, errors), cluster.processes)
    except ProcessException:
        if errors.empty():
            raise
        raise errors.get() from None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _check(cluster: Cluster) -> None:
    if cluster.processes < 1 or not 0 <= cluster.machine_rank < cluster.machines:
        raise SpottingError(
            "--num-gpus must be at least 1, and --machine-rank from 0 to --num-machines less 1."
        )
    if cluster.url == "auto" and cluster.machines > 1:
        raise SpottingError("Several machines need --dist-url tcp://FIRST_MACHINE:PORT.")
    if cluster.cuda and cluster.processes > (gpus := torch.cuda.device_count()):
        raise SpottingError(
            f"This machine has {gpus} GPUs, not {cluster.processes}. Lower --num-gpus, or set "
            "MODEL.DEVICE cpu."
        )


def _as_child(local_rank: int, work: Callable[[int], None], errors: SimpleQueue) -> None:
    # Or every loading process would be spawned too, and import PyTorch and copy the datasets.
    multiprocessing.set_start_method(None, force=True)
    try:
        work(local_rank)
    except SpottingError as error:
        errors.put(error)
        raise


def _work(job: Callable[[], object], cluster: Cluster, url: str, local_rank: int) -> None:
    torch.set_num_threads(max(1, torch.get_num_threads() // cluster.processes))
    if cluster.cuda:
        torch.cuda.set_device(local_rank)
    distributed.init_process_group(
        "nccl" if cluster.cuda else "gloo",
        url,
        _PATIENCE,
        world_size=cluster.machines * cluster.processes,
        rank=cluster.machine_rank * cluster.processes + local_rank,
    )
    # 0.6 has no function that sets this.
    comm._LOCAL_PROCESS_GROUP, _ = distributed.new_subgroups_by_enumeration(
        torch.arange(comm.get_world_size()).reshape(cluster.machines, -1).tolist()
    )
    job()
    comm.synchronize()  # the first process hosts the others' store, so it must not leave early
    distributed.destroy_process_group()
