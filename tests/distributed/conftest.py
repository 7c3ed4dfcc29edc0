import os
import signal
from types import SimpleNamespace

import pytest

import textlode as tl
from textlode.distributed import collisions, shares, writer


@pytest.fixture(scope="module")
def cluster():
    """A real Ray cluster of two nodes on loopback, which this process has joined."""
    ray = pytest.importorskip("ray", reason='needs the extra ".[ray]"')
    from ray.cluster_utils import Cluster

    from textlode.distributed.private import private_cluster

    with private_cluster():
        nodes = Cluster(initialize_head=True, head_node_args={"include_dashboard": False, "no_monitor": True})
        nodes.add_node()
        ray.init(nodes.address, log_to_driver=False)

    def kill(actor):
        os.kill(ray.get(actor.__ray_call__.remote(lambda _: os.getpid())), signal.SIGKILL)

    try:
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"] * 2
        yield SimpleNamespace(address=nodes.address, ray=ray, nodes=nodes, kill=kill)
    finally:
        ray.shutdown()
        nodes.shutdown()


@pytest.fixture
def small_shares(monkeypatch):
    monkeypatch.setattr(shares, "SHARE_BYTES", 16_000)
    monkeypatch.setattr(shares, "_FILE_BYTES", 3000)
    monkeypatch.setattr(collisions, "BUCKET_IDS", 200)
    monkeypatch.setattr(writer, "_SMALL_BYTES", 0)


@pytest.fixture
def both(cluster, tmp_path):
    return tl.Index.create(tmp_path / "local.lode"), tl.Index.create(tmp_path / "ray.lode", ray=cluster.address)
