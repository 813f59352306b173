import socket

import psutil
import pytest
from distributed import LocalCluster

from metakb.benchmark import cluster as cluster_module
from metakb.benchmark.algorithms import resolve_algorithms
from metakb.benchmark.pools import open_pool
from metakb.benchmark.tasks import Trial
from metakb.errors import UserError
from tests.benchmark.troublemakers import Troublemaker, fits, wait_until
from tests.tables import mixed_dataset


def errors(pool):
    outcomes = iter(lambda: pool.next(120), None)
    return {(o.dataset.name, o.trial): getattr(o.result, "error", None) for o in outcomes}


def test_a_cluster_that_loses_a_worker_gives_the_local_errors(tmp_path):
    spec = [{"gated": Troublemaker(folder=str(tmp_path)), "bad": Troublemaker("raise")}, "tree"]
    work = [
        (dataset, Trial(algorithm, "standard", 0, number))
        for dataset in (mixed_dataset("a", seed=1), mixed_dataset("b", seed=2))
        for algorithm in resolve_algorithms(spec)
        for number in (1, 2)
    ]
    shape = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        open_pool(1) as local,
        LocalCluster(**shape, dashboard_address="127.0.0.1:0", silence_logs=50) as cluster,
        open_pool(scheduler=cluster.scheduler_address) as remote,
    ):
        for item in work:
            remote.submit(*item)
        wait_until(lambda: fits(tmp_path))
        assert remote.slots == 2
        assert sum(key.startswith("metakb-dataset") for key in cluster.scheduler.tasks) == 2
        dask_worker = psutil.Process(fits(tmp_path)[0]).parent()
        assert dask_worker.pid in [nanny.pid for nanny in cluster.workers.values()]
        dask_worker.kill()
        (tmp_path / "go").touch()
        for item in work:
            local.submit(*item)
        on_cluster = errors(remote)
        assert on_cluster == errors(local)
    assert len(on_cluster) == 12
    assert {trial.algorithm.name for (_, trial), e in on_cluster.items() if e is None} == {"bad"}


def test_an_absent_scheduler_gets_a_message(monkeypatch):
    monkeypatch.setattr(cluster_module, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match="No Dask scheduler answers"):
            open_pool(scheduler=f"tcp://127.0.0.1:{not_listening.getsockname()[1]}")
