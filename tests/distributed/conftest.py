import os
import signal
from types import SimpleNamespace

import pytest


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
