"""Settings for a cluster that this machine keeps to itself, as ``--ray local`` starts one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name

from textlode.core.errors import ClusterError


@contextmanager
def private_cluster() -> Iterator[None]:
    """Nodes that start inside the block listen on loopback, ask for a token, and contact nothing outside.

    Ray has no public switch for the last. Its API server asks cloud providers' metadata addresses which cloud it is
    in, even with usage statistics off. We need no API server, so it is not started.
    """
    try:
        constants, node = resolve_name("ray._private.ray_constants"), resolve_name("ray._private.node:Node")
        usual = constants.ENABLE_RAY_CLUSTER, node.start_api_server
    except (ImportError, AttributeError) as error:
        raise ClusterError(
            "This version of Ray cannot start a cluster that keeps to this machine. Install one that can with "
            'pip install ".[ray]" in textlode\'s folder, or start a cluster yourself and give its address.'
        ) from error
    settings = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "token"}
    os.environ.update(settings)  # Ray reads these for as long as it runs
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    constants.ENABLE_RAY_CLUSTER = False
    node.start_api_server = lambda *arguments, **options: None
    try:
        yield
    finally:
        constants.ENABLE_RAY_CLUSTER, node.start_api_server = usual
