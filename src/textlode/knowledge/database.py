"""The knowledge base's tables, and writing them as one SQLite file."""

import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from textlode.core.display import Records
from textlode.core.errors import InputError
from textlode.core.files import replacing
from textlode.core.overwriting import check_outside_index
from textlode.core.protocols import StrPath

_APPLICATION_ID = b"Lode"
_APPLICATION_ID_AT = 68  # in SQLite's header
_TABLES = ("classes", "entities", "pages", "attributes", "relations")
_SCHEMA = f"""
PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)};
CREATE TABLE classes (name TEXT PRIMARY KEY, parent TEXT REFERENCES classes);
CREATE TABLE entities (id INTEGER PRIMARY KEY, class TEXT NOT NULL REFERENCES classes, name TEXT);
CREATE TABLE pages (
    id TEXT PRIMARY KEY, url TEXT, entity INTEGER REFERENCES entities, class TEXT REFERENCES classes,
    method TEXT, confidence REAL
);
CREATE TABLE attributes (
    entity INTEGER NOT NULL REFERENCES entities, attribute TEXT NOT NULL, value TEXT NOT NULL,
    page TEXT NOT NULL REFERENCES pages, source TEXT, start INTEGER, "end" INTEGER, method TEXT, confidence REAL
);
CREATE TABLE relations (
    subject INTEGER NOT NULL REFERENCES entities, relation TEXT NOT NULL, object INTEGER NOT NULL REFERENCES entities,
    page TEXT NOT NULL REFERENCES pages, evidence TEXT, method TEXT, confidence REAL
);
CREATE INDEX pages_by_entity ON pages (entity);
CREATE INDEX attributes_by_entity ON attributes (entity, attribute);
CREATE INDEX relations_by_subject ON relations (subject, relation);
CREATE INDEX relations_by_object ON relations (object, relation);
CREATE VIEW instances AS
    WITH RECURSIVE above (entity, class) AS (
        SELECT id, class FROM entities
        UNION SELECT entity, parent FROM above JOIN classes ON name = class WHERE parent IS NOT NULL
    ) SELECT * FROM above;
CREATE VIEW facts AS
    SELECT e.name AS subject, attribute AS predicate, value AS object, page, method, confidence
    FROM attributes JOIN entities e ON e.id = entity
    UNION ALL SELECT s.name, relation, o.name, page, method, confidence
    FROM relations JOIN entities s ON s.id = subject JOIN entities o ON o.id = object;
"""
_NAMES = f"""
SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'
UNION SELECT t.name || '.' || c.name FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.name IN {_TABLES}
"""
_VALUES = """
SELECT entity, CASE name WHEN 'class' THEN 'class_2' ELSE name END, value FROM (
    SELECT 1 AS part, entity, attribute AS name, value FROM attributes WHERE attribute != 'name'
    UNION SELECT 2, subject, CASE relation WHEN 'name' THEN 'name_2' ELSE relation END, name
        FROM relations JOIN entities ON id = object
    UNION SELECT 3, entity, 'pages', id FROM pages WHERE entity IS NOT NULL
) ORDER BY part, name, value
"""
_SUMMARY = """
SELECT 'class', class, count(*) FROM instances GROUP BY class
UNION ALL SELECT 'attribute', attribute, count(DISTINCT entity || ' ' || value) FROM attributes GROUP BY attribute
UNION ALL SELECT 'relation', relation, count(DISTINCT subject || ' ' || object) FROM relations GROUP BY relation
"""


def check_database_path(path: StrPath) -> None:
    """Refuse, before any work, a path that cannot take a knowledge base or that holds something else."""
    target = Path(path).expanduser()
    if target.is_dir() or not target.resolve().parent.is_dir():
        raise InputError(f"Cannot write a database as {path}. Name a file in a folder that exists.")
    check_outside_index(path)
    if target.is_file() and target.stat().st_size:
        with target.open("rb") as file:
            if not file.read(100).startswith(_APPLICATION_ID, _APPLICATION_ID_AT):
                raise InputError(f"{path} exists and is not a textlode knowledge base. Choose a new name for it.")
    if any(Path(f"{target}-{log}").exists() for log in ("wal", "journal")):
        raise InputError(f"Another program is writing {path}. Close it there, or choose a new name.")
    if target.is_file() and (added := _additions(target)):
        raise InputError(
            f"Building {path} again would lose what was added to it: {', '.join(added)}. "
            "Choose a new name, or delete the file first."
        )


def _opened(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)


def _additions(path: Path) -> list[str]:
    """The tables, views and columns that a user has made in a knowledge base, or else any change to its rows."""
    with closing(sqlite3.connect(":memory:")) as new:
        new.executescript(_SCHEMA)
        ours = {name for (name,) in new.execute(_NAMES)}
    try:
        with closing(_opened(path)) as old:
            if added := [name for (name,) in old.execute(_NAMES) if name not in ours]:
                return added
            (built,) = old.execute("PRAGMA user_version").fetchone()
            return ["edited rows"] if built and built != _digest(old) else []
    except sqlite3.Error as error:
        raise InputError(f"Cannot read {path}: {error}. Choose a new name, or delete the file first.") from error


def _digest(database: sqlite3.Connection) -> int:
    """A number above zero that stands for all the rows, in any order. It is kept as the file's ``user_version``."""
    rows = (f"{table}{row!a}" for table in _TABLES for row in database.execute(f"SELECT * FROM {table}"))
    return sum(zlib.crc32(row.encode()) for row in rows) % ((1 << 31) - 1) + 1


def write_database(path: StrPath, tables: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    """Replace the file, whole or not at all. Returns how many there are of each class, attribute and relation."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(_SCHEMA)
        for name, rows in tables.items():
            columns = len(database.execute(f"PRAGMA table_info({name})").fetchall())
            database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * columns)})", rows)
        database.execute(f"PRAGMA user_version = {_digest(database)}")
        database.commit()
        with replacing(path) as file:
            file.write(database.serialize())
        return Records({"kind": kind, "name": name, "count": n} for kind, name, n in database.execute(_SUMMARY))


def entity_table(path: StrPath) -> Records[dict[str, Any]]:
    """A row for each entity in the database at ``path``: its name, class, attributes, relations and pages."""
    with closing(_opened(Path(path).expanduser())) as database:
        entities = database.execute("SELECT id, name, class FROM entities ORDER BY class, name, id")
        rows = {id: {"name": name, "class": kind} for id, name, kind in entities}
        values = database.execute(_VALUES).fetchall()
    columns = dict.fromkeys(["name", "class"])
    for entity, name, value in values:
        columns[name] = None
        rows[entity].setdefault(name, []).append(value)
    return Records((columns | row for row in rows.values()), list(columns))
