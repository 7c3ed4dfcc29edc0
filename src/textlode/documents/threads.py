"""Conversations: messages that share a key, such as an id that one has and another replies to, are of one thread."""

from collections.abc import Sequence

import xxhash

THREAD = "thread"
THREAD_KEYS = "_thread_keys"  # a message's keys, parted by spaces


class Threads:
    """A union-find forest over the keys' hashes. A thread is named after the first key that it was known by."""

    def __init__(self, parents: dict[int, int] | None = None) -> None:
        self.parents = parents or {}
        self.renamed: set[int] = set()  # names that were given out, of threads that have since joined others

    def names(self, messages: Sequence[str]) -> list[str]:
        """Take in the keys of some messages, and give the name of each one's thread."""
        firsts = list(map(self._join, messages))
        return [spelled(self.root(key)) for key in firsts]

    def _join(self, message: str) -> int:
        keys = [xxhash.xxh3_64_intdigest(key.encode(errors="replace")) for key in message.split(" ")]
        roots = [self.root(key) for key in keys if key in self.parents]
        root = roots[0] if roots else keys[0]
        self.renamed.update(other for other in roots if other != root)
        self.parents.update(dict.fromkeys([*keys, *roots], root))
        return keys[0]

    def root(self, key: int) -> int:
        parents = self.parents
        while (parent := parents[key]) != key:
            parents[key] = parents[parent]
            key = parent
        return key


def spelled(root: int) -> str:
    return f"{root:016x}"
