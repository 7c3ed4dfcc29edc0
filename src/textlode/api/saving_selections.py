"""Saving a selection as a value of a field, which then outlives the search or the model that made it."""

from textlode.api.selection import Selection
from textlode.api.teaching import Teacher
from textlode.core.display import Record
from textlode.core.errors import InputError
from textlode.index import cells
from textlode.index.fields import ID


def save_as_field(selection: Selection, field: str, value: str) -> Record:
    """Give the selected documents a value, beside any that they have in that field, and commit.

    Returns the ``field`` and the ``value`` as the index spells them, and how many ``documents`` were selected.
    """
    teacher = Teacher(selection.index, field)
    if not (value := " ".join(value.split())):
        raise InputError("Type the value that these documents are to have.")
    value = next((own for own in teacher.counts() if str(own).casefold() == value.casefold()), value)
    found = selection.snapshot.cells(selection.docs(), [ID, teacher.field])
    changed: dict[str, object] = {}
    for id, cell in zip(found[ID].tolist(), cells.split(found[teacher.field]), strict=True):
        own = cells.decode(cell)
        had = own if isinstance(own, list) else [] if own in (None, "") else [own]
        if value not in had:
            changed[id] = [*had, value] if had else value
    if changed:
        selection.index.update(list(changed), **{teacher.field: list(changed.values())})
    return {"field": teacher.field, "value": value, "documents": len(found[ID])}
