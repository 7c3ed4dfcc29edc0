"""Lets a query name a file by a relative path, as tables show it, although the index has its real path."""

import os

from textlode.index.snapshot import Snapshot, id_strings
from textlode.search.query.tree import Boolean, Equals, Node

_PATH_FIELDS = ("id", "path", "parent")


def real_path(shown: str) -> str:
    """A path as an index has it, from one that starts at the working folder or with ``~``."""
    try:
        return shown and os.path.realpath(os.path.expanduser(shown))  # noqa: PTH111  (Path raises on an unknown user)
    except (OSError, ValueError):
        return shown


def with_real_paths(node: Node, snapshot: Snapshot, folders: bool) -> Node:
    """Rewrite a tree so that a value of ``id``, ``path`` or ``parent`` also matches its real path.

    With ``folders``, a folder's ``path`` finds all that is in it. An id that a document has stands only for itself.
    """
    if "path" not in snapshot.fields:
        return node

    def each(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
        return tuple(with_real_paths(child, snapshot, folders) for child in nodes)

    def any_of(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
        """Alternatives stay side by side, since a long list of them is matched in one pass."""
        return tuple(own for child in nodes for own in _readings(child, snapshot, folders))

    if not isinstance(node, Boolean):
        readings = _readings(node, snapshot, folders)
        return Boolean(should=readings) if readings[1:] else node
    changed = Boolean(each(node.must), any_of(node.should), any_of(node.must_not), node.optional)
    return node if changed == node else changed


def _readings(node: Node, snapshot: Snapshot, folders: bool) -> tuple[Node, ...]:
    if isinstance(node, Boolean):
        return (with_real_paths(node, snapshot, folders),)
    if not (isinstance(node, Equals) and node.field in _PATH_FIELDS and isinstance(node.value, str) and node.value):
        return (node,)
    if node.prefix:  # the star keeps realpath from dropping a closing slash
        meant = node._replace(value=real_path(f"{node.value}*").removesuffix("*"))
    elif node.wildcard:
        meant = node._replace(value=real_path(node.value))
    elif node.field == "id" and snapshot.find(id_strings(node.value))[0] >= 0:
        meant = node
    else:
        path = real_path(node.value)
        meant = node._replace(value=path)
        if folders and node.field == "path" and (node.value[-1] in ("/", os.sep) or os.path.isdir(path)):  # noqa: PTH112
            meant = node._replace(value=path.rstrip(os.sep) + os.sep, prefix=True)
    return (node,) if meant == node else (node, meant)
