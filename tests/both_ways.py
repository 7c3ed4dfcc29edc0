"""Runs each job on one machine and on a cluster, and compares the outcomes."""

import csv
import json

import pytest

import textlode as tl
from textlode.core.errors import InputError


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def assert_equal(local, built):
    """The built one is opened as an ordinary index."""
    built = tl.Index.open(built.path)
    built.check()
    assert built.fields == local.fields
    for typed in (False, True):
        assert built.select(typed=typed).to_pylist() == local.select(typed=typed).to_pylist()
    assert built.orphans().to_pylist() == local.orphans().to_pylist()
    for query in ('rocket "of the" title:oven', "course student", "year:2018..2020"):
        found, wanted = built.search(query, 50), local.search(query, 50)
        assert found.ids == wanted.ids and found.scores == pytest.approx(wanted.scores)
    assert not (built.path / "building").exists()


def sync(both, *sources, replace=False, **options):
    """The result, or the message of the error."""
    outcomes = []
    for index in both:
        try:
            outcomes.append(index.sync(tl.read(*sources, **options) if sources else None, replace=replace))
        except InputError as error:
            outcomes.append(str(error))
    assert outcomes[1] == outcomes[0], outcomes
    assert_equal(*both)
    return outcomes[1]
