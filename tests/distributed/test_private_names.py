"""A Ray that lacks the private names that we use. It is a stand-in, which starts nothing."""

import os
import sys
from types import ModuleType, SimpleNamespace

import pytest

from textlode.core.errors import ClusterError
from textlode.distributed import cluster


@pytest.fixture
def ray(monkeypatch):
    """It has what a local cluster needs, but not the function that prints workers' messages."""
    names = "ray", "ray._private", "ray._private.ray_constants", "ray._private.node"
    ray, _, ray.constants, nodes = modules = list(map(ModuleType, names))
    for module in modules:
        monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(cluster, "_addresses", set())
    ray.node = nodes.Node = type("Node", (), {"start_api_server": lambda self: "started"})
    ray.constants.ENABLE_RAY_CLUSTER = True
    ray.starts = []
    ray.init = lambda *_, **__: ray.starts.append((ray.constants.ENABLE_RAY_CLUSTER, ray.node().start_api_server()))
    ray.is_initialized = lambda: False
    ray.remote = lambda **_: lambda function: function
    ray.exceptions = SimpleNamespace(AuthenticationError=PermissionError)
    return ray


def test_ray_is_changed_only_while_a_local_cluster_starts(ray):
    cluster.Cluster("local")
    cluster.Cluster("auto")
    assert ray.starts == [(False, None), (True, "started")]


@pytest.mark.parametrize(("owner", "name"), [("constants", "ENABLE_RAY_CLUSTER"), ("node", "start_api_server")])
def test_no_local_cluster_starts_unless_it_can_be_kept_to_this_machine(ray, owner, name):
    delattr(getattr(ray, owner), name)
    with pytest.raises(ClusterError, match=r"^This version of Ray cannot start.*pip install"):
        cluster.Cluster("local")
    assert not ray.starts
