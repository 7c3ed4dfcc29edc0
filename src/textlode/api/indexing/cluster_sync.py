"""A run of ``sync`` whose files a Ray cluster reads."""

from collections import Counter

import numpy as np

from textlode.api.indexing.sync_run import Run
from textlode.distributed.building import Build
from textlode.distributed.writer import ClusterWriter
from textlode.reading.walk import File


class ClusterRun(Run):
    """It commits once, at its end. If it is stopped before, the next run finds what its tasks have staged."""

    def _read(self, files: list[File]) -> None:
        assert isinstance(self.writer, ClusterWriter)
        build, reasons = Build(self.writer, self.documents, files), dict[str, str]()
        found = build.settle(replacing=True)
        while not self.replace and (refused := self._refusals(build)):
            build.leave_out(refused)
            found, reasons = build.settle(replacing=True), reasons | refused
        losers = found.later - 1
        lost = Counter(found.sources.take(losers).tolist())
        build.finish()
        for name, reason in reasons.items():
            self.documents.report.skip(self.files[name], name, reason, retry=True)
        self.counts.update(build.counts)
        self.replacing.update(build.outdated)  # The build has deleted their older documents.
        for file in files:
            self._finish(file)
        for source, count in lost.items():
            self.ledger.lose(source, count)
        self._retype({name: kind for staged in build.staged for name, kind in staged.ordered.items()})

    def _refusals(self, build: Build) -> dict[str, str]:
        """The tables to leave out, with the reasons. The later source gives way, unless the id is its own path."""
        found, refused = build.collisions, dict[str, str]()
        later = found.later[~found.sources.take(found.later).equals(found.sources.take(found.later - 1))]
        for place in later[np.lexsort((found.docs[later], found.segments[later]))].tolist():
            id, source, holder = found.ids[place], found.sources[place], found.sources[place - 1]
            if found.rows[place] == source:
                if not build.is_new(place - 1):
                    continue
                source, holder = holder, source
            if source not in refused and holder not in refused:
                refused[source] = self._clash(source, id, holder)
        return refused
