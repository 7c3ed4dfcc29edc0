"""Settings for a cluster that this machine keeps to itself, as ``--ray local`` starts one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def private_cluster() -> Iterator[None]:
    """Nodes that start inside the block listen on loopback, ask for a token, and contact nothing outside.

    Ray has no public switch for the last. Its API server asks cloud providers' metadata addresses which cloud it is
    in, even with usage statistics off. We need no API server, so it is not started.
    """
    settings = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "token"}
    os.environ.update(settings)  # Ray reads these for as long as it runs
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    with (
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield
