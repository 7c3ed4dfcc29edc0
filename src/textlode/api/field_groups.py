"""An index's documents in groups by a field, from the field's own column, so that no document is read."""

from datetime import date, timedelta

import numpy as np

from textlode.api.browsing import date_field, facet_fields
from textlode.documents.groups import Groups, group_values
from textlode.index import cells, magnitudes
from textlode.index.fields import DATE, NUMBER
from textlode.index.snapshot import Snapshot
from textlode.search.query.restrictions import resolve_field

_MOST_NUMBER_FIELDS, _SURVEYED = 50, 200


def field_groups(snapshot: Snapshot, docs: np.ndarray, field: str, by: str | None = None) -> Groups:
    """``group_values`` for a ``field`` of some documents. The groups hold positions in ``docs``."""
    name = resolve_field(field, snapshot.fields)
    column = snapshot.values(name).of(docs)
    if snapshot.fields[name] != DATE or column.magnitudes is None:
        return group_values(map(cells.decode, cells.split(column.values)), by, column.codes)
    days, codes = np.unique(magnitudes.days(column.magnitudes), return_inverse=True)
    dates = [date(1970, 1, 1) + timedelta(day) if np.isfinite(day) else None for day in days.tolist()]
    return group_values(dates, by, codes[column.codes])


def time_fields(snapshot: Snapshot) -> list[str]:
    """The fields that hold dates, the main one first, and then those that hold years."""

    def survey() -> list[str]:
        kinds = {name: kind for name, kind in snapshot.fields.items() if name[0] != "_"}
        docs = np.flatnonzero(snapshot.live)
        docs = docs[:: 1 + len(docs) // _SURVEYED]
        numbers = [name for name, kind in kinds.items() if kind == NUMBER][:_MOST_NUMBER_FIELDS]
        stored = snapshot.cells(docs, numbers)
        years = [name for name in numbers if group_values(map(cells.decode, cells.split(stored[name]))).axis]
        dates = [name for name, kind in kinds.items() if kind == DATE]
        return [*sorted(dates, key=lambda name: name != date_field(snapshot)), *years]

    return snapshot.derived("time fields", survey)


def grouping_fields(snapshot: Snapshot) -> list[str]:
    """The fields that are worth comparing documents by: those of time, and then the facets."""
    return list(dict.fromkeys([*time_fields(snapshot), *facet_fields(snapshot)]))
