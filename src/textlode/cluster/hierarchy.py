"""A tree of merges, and the tree over model-based clusters (Slonim and Tishby 2000)."""

import numpy as np

from textlode.cluster.information import join_costs
from textlode.core.saveable import Saveable
from textlode.kernels.sparse import SparseRows, column_totals


class Hierarchy(Saveable):
    """Leaves joined two at a time. ``linkage`` is in scipy's form, so ``scipy.cluster.hierarchy.dendrogram`` draws it.

    Leaves are nodes 0 to n − 1. Row i joins the nodes in its first two columns into node n + i, at the height in
    its third; the fourth counts the leaves below.
    """

    def __init__(self, linkage: np.ndarray) -> None:
        self.linkage = linkage

    def __len__(self) -> int:
        return len(self.linkage) + 1

    @property
    def children(self) -> list[list[int]]:
        """The two nodes that each merge joins."""
        return self.linkage[:, :2].astype(int).tolist()

    def cut(self, count: int) -> np.ndarray:
        """Each leaf's cluster when ``count`` clusters are left."""
        top = np.arange(2 * len(self) - 1)
        for node, pair in reversed(list(enumerate(self.children[: max(len(self) - count, 0)], len(self)))):
            top[pair] = top[node]
        return np.unique(top[: len(self)], return_inverse=True)[1]

    def walk(self) -> list[tuple[int, int, str]]:
        """(node, its parent or -1, the lines that lead to it) from the root down, each before all below it."""
        children, waiting, nodes = self.children, [(2 * len(self) - 2, -1, "", "")], []
        while waiting:
            node, parent, branch, below = waiting.pop()
            nodes.append((node, parent, branch))
            if node >= len(self):
                first, last = children[node - len(self)]
                waiting += [(last, node, f"{below}└─ ", f"{below}   "), (first, node, f"{below}├─ ", f"{below}│  ")]
        return nodes

    def draw(self, names: list[str]) -> str:
        """The tree as text, given ``names`` for the leaves or for all nodes. A node with no name shows its height."""
        names = [*names, *(f"{height:.3g}" for height in self.linkage[len(names) - len(self) :, 2])]
        return "\n".join(branch + names[node] for node, _, branch in self.walk())


def merge_groups(sums: np.ndarray, count: int, imbalance: float = 0.0) -> Hierarchy:
    """Join groups, given as a padded terms × groups matrix of masses, always the two that lose least information.

    A node's height is the information about words lost so far, in nats for each unit of mass.
    """
    sums, totals = sums.copy(), column_totals(sums, threads=1)

    def costs_of(group: int) -> np.ndarray:
        terms = np.flatnonzero(sums[:, group] > 0).astype(np.int32)
        row = SparseRows(np.array([0, len(terms)]), terms, sums[terms, group], len(sums))
        return join_costs(row, sums, totals, imbalance, 1)[0, :count]

    costs = np.array([costs_of(group) for group in range(count)])
    np.fill_diagonal(costs, np.inf)
    nodes, leaves, merged = np.arange(count), np.ones(count), np.zeros(count, bool)
    linkage, mass = np.zeros((count - 1, 4)), totals.sum()
    for step in range(count - 1):
        kept, gone = sorted(divmod(int(costs.argmin()), count))
        linkage[step] = nodes[kept], nodes[gone], max(costs[kept, gone], 0) / mass, leaves[kept] + leaves[gone]
        for values in sums.T, totals, leaves:
            values[kept] += values[gone]
        nodes[kept], merged[gone] = count + step, True
        costs[kept] = costs[:, kept] = np.where(merged, np.inf, costs_of(kept))
        costs[gone] = costs[:, gone] = costs[kept, kept] = np.inf
    linkage[:, 2] = linkage[:, 2].cumsum()
    return Hierarchy(linkage)
