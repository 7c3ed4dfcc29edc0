"""A run of ``sync`` whose files a Ray cluster reads."""

from itertools import chain

from textlode.distributed.building import Build
from textlode.distributed.writer import ClusterWriter
from textlode.ingest.sync_run import Run
from textlode.kernels.strings import Strings
from textlode.reading.options import ReadOptions
from textlode.reading.walk import File, Skipped


class ClusterRun(Run):
    """It commits once, at its end. If it is stopped before, the next run finds what its tasks have staged."""

    def _read(self, files: list[File], options: str) -> None:
        assert isinstance(self.writer, ClusterWriter)
        reading = ReadOptions.from_json(options)
        build = Build(self.writer, reading, files, is_restart=bool(self.options.refused))
        build.settle(self.admission.rereading)
        skipped, notes = build.report()
        if refused := self._refusals(build):
            build.leave_out(refused)
            build.settle(self.admission.rereading)
        for name, reason in refused.items():
            skipped[name] = [Skipped(name, reason, retry=True), *skipped.get(name, [])]
        self.documents.report.extend({file.name: skipped[file.name] for file in files if file.name in skipped}, notes)
        build.finish()
        self.counts.update(build.counts)
        for file in files:
            self._finish(file, options)
        self._settle({name: kind for staged in build.staged for name, kind in staged.ordered.items()}, reading)
        self._stage()
        self.admission.rereading -= {file.name for file in files}  # The draft now has just the ids that they hold.

    def _refusals(self, build: Build) -> dict[str, str]:
        """The tables to leave out, with the reasons. Each asks for admission with only those ids that may clash."""
        contested, nothing, refused = build.contested_ids(), Strings.of([]), dict[str, str]()
        for source, batches in build.columns.items():
            if reason := self.admission.refusal(contested.get(source, nothing), set(chain(*batches)), source):
                refused[source] = self.options.refused[source] = reason
        return refused
