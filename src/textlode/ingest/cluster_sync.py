"""A run of ``sync`` whose files a Ray cluster reads."""

from collections import Counter

import numpy as np

from textlode.distributed.building import Build
from textlode.distributed.writer import ClusterWriter
from textlode.ingest.admission import clash
from textlode.ingest.sync_run import Run
from textlode.reading.options import ReadOptions
from textlode.reading.walk import File


class ClusterRun(Run):
    """It commits once, at its end. If it is stopped before, the next run finds what its tasks have staged."""

    def _read(self, files: list[File], options: str) -> None:
        assert isinstance(self.writer, ClusterWriter)
        reading, by_name = ReadOptions.from_json(options), {file.name: file for file in files}
        build = Build(self.writer, reading, files)
        found = build.settle(replacing=True)
        while not self.options.replace and (refused := self._refusals(build)):
            build.leave_out(refused)
            self.options.refused.update(refused)
            found = build.settle(replacing=True)
        lost = Counter(found.sources.take(found.later - 1).tolist())
        build.finish(self.documents.report)
        for name in by_name.keys() & self.options.refused:
            self.documents.report.skip(by_name[name], name, self.options.refused[name], retry=True)
        self.counts.update(build.counts)
        for file in files:
            self._finish(file, options)
        for source, count in lost.items():
            self.ledger.lose(source, count)
        self._settle({name: kind for staged in build.staged for name, kind in staged.ordered.items()}, reading)
        self._stage()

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
            if source not in refused and holder not in refused and not self.admission.may_borrow(holder, source, id):
                refused[source] = clash(id, holder)
        return refused
