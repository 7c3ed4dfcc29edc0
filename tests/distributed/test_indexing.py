"""An index that a cluster has built equals one that one machine has."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import nullcontext
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet
import pytest
from both_ways import assert_equal, sync, write_csv, write_lines
from random_articles import articles

import textlode as tl
from textlode.core.errors import ClusterError, InputError, StorageError
from textlode.distributed import building, shares

pytestmark = pytest.mark.usefixtures("small_shares")

RECORDS = articles(500)


def staged_shares(monkeypatch):
    """The shares that tasks are given from now on."""
    seen, real = [], building.record_path
    monkeypatch.setattr(building, "record_path", lambda share, *more: seen.append(share) or real(share, *more))
    return seen


@pytest.mark.parametrize("format", ["jsonl", "csv", "tsv", "parquet"])
def test_a_large_table_is_read_in_spans(both, tmp_path, monkeypatch, format):
    path, seen = tmp_path / f"large.{format}", staged_shares(monkeypatch)
    rows = [(own["id"], f'{own["text"]}\nd9,"a line that looks like a row",1\n.', own["year"]) for own in RECORDS]
    if format == "jsonl":
        write_lines(path, RECORDS)
    elif format == "parquet":
        pyarrow.parquet.write_table(pa.Table.from_pylist(RECORDS), path, row_group_size=40)
    elif format == "csv":
        write_csv(path, [["Articles"], [], ["id", "text", "year"], *rows], "utf-8-sig")
    else:
        write_csv(path, [["id", "text"], *((own["id"], own["text"]) for own in RECORDS)], delimiter="\t")
    assert sync(both, path).added == 500
    assert len(seen) > 2 and all(share.span for share in seen)
    assert sync(both, path).unchanged == 1


@pytest.mark.parametrize("trouble", ["cp1252", "stray quote", "one value"])
def test_a_table_that_cannot_be_split_is_read_whole(both, tmp_path, caplog, trouble):
    rows = [["id", "text"], *([own["id"], own["text"]] for own in RECORDS), ["last", "crème brûlée für später"]]
    path = write_csv(tmp_path / "table.csv", rows, "cp1252" if trouble == "cp1252" else "utf-8")
    if trouble == "stray quote":
        path.write_bytes(path.read_bytes().replace(b"d250,", b'd250,"').replace(b"d260,", b'd260,"a, '))
    if trouble == "one value":
        (path := tmp_path / "table.json").write_text(json.dumps(RECORDS, indent=1))
    assert sync(both, path).added >= 500
    assert "one task reads all of it" in caplog.text


def test_a_bad_byte_does_not_keep_a_table_from_being_split(both, tmp_path, caplog):
    path = write_csv(tmp_path / "table.csv", [["id", "text"], *([own["id"], own["text"] + " für"] for own in RECORDS)])
    path.write_bytes(b"f\xfcr".join(path.read_bytes().rsplit("für".encode(), 1)))
    assert sync(both, path).added == 500
    line = path.read_bytes().count(b"\n")
    assert caplog.text.count(f"1 character on line {line:,} could not be read as utf-8") == 2
    assert "one task reads all of it" not in caplog.text


def test_a_span_that_lacks_a_named_column_costs_no_row(both, tmp_path):
    records = [{"id": n, "body": own["text"]} | ({"more": "oven"} if n > 400 else {}) for n, own in enumerate(RECORDS)]
    assert sync(both, write_lines(tmp_path / "rows.jsonl", records), text=["body", "more"]).added == 500


def test_a_table_s_troubles_are_told_once(both, tmp_path, caplog):
    path = write_lines(
        tmp_path / "rows.jsonl", [7 if n % 200 == 199 else own | {"text": None} for n, own in enumerate(RECORDS)]
    )
    (skipped,) = sync(both, path).skipped
    assert skipped.reason.startswith("line 200 is not a JSON object (2 lines in all")
    assert len(both[1]) == 498 and caplog.text.count("its text column is empty") == 2
    with pytest.raises(InputError, match=r"^Cannot read .*other\.jsonl: there is no field 'key'"):
        both[1].sync(tl.read(write_lines(tmp_path / "other.jsonl", RECORDS), id="key"))


@pytest.mark.parametrize("options", [{}, {"passages": 8}, {"prefix_ids": True}])
def test_ids_that_repeat_across_spans_are_numbered_as_by_one_reader(both, tmp_path, options):
    repeated = [own | {"id": str(n % 170 if n % 9 else 7)} for n, own in enumerate(RECORDS)]
    without = [{"text": RECORDS[n % 120 if n % 4 else 0]["text"]} for n in range(500)]
    sync(both, write_lines(tmp_path / "a.jsonl", repeated), write_lines(tmp_path / "b.jsonl", without), **options)
    assert len(both[1]) >= 1000


@pytest.mark.parametrize("ids", [{3: "7#2", 480: "7#3", 300: 7, 490: 7}, {8: 7, 480: "7#2"}, {3: "7#2", 480: 7}])
def test_repeats_among_ids_that_look_numbered(both, tmp_path, ids):
    records = [own | {"id": ids.get(n, n)} for n, own in enumerate(RECORDS)]
    assert sync(both, write_lines(tmp_path / "rows.jsonl", records)).added == len(both[1]) == 500


@pytest.mark.parametrize(("last", "kind"), [("25/03/2021", "date"), ("02/03/2021", "text")])
def test_the_last_row_settles_the_first_spans(both, tmp_path, caplog, last, kind):
    rows = [[own["text"], f"0{n % 9 + 1}/11/2021" if n < 499 else last] for n, own in enumerate(RECORDS)]
    sync(both, write_csv(tmp_path / "dates.csv", [["text", "sent"], *rows]))
    assert both[1].fields["sent"] == kind and caplog.text.count("Say which with --dates") == 2 * (kind == "text")


def test_later_spans_follow_what_the_first_rows_settled(both, tmp_path):
    """Alone, the later rows' days could be months, and their codes are numbers."""
    rows = [
        [own["text"], "25/03/2021" if n == 0 else f"0{n % 9 + 1}/11/2021", f"part {n}" if n < 200 else n]
        for n, own in enumerate(RECORDS)
    ]
    sync(both, write_csv(tmp_path / "dates.csv", [["text", "sent", "code"], *rows]))
    assert both[1].count("sent:2021-11") == 499


def test_a_field_takes_the_type_that_its_first_file_gave_it(both, tmp_path):
    write_lines(tmp_path / "a.jsonl", [{"id": 1, "text": "rocket " * 1900, "size": "very large"}])
    write_lines(tmp_path / "b.jsonl", [{"id": 2, "text": "moon", "size": 7, "weight": 2}])
    sync(both, tmp_path / "a.jsonl", tmp_path / "b.jsonl")
    assert both[1].search("size:7").ids == ["2"]


def test_a_site_gets_its_anchors(both, tmp_path):
    (site := tmp_path / "site").mkdir()
    for pages in (range(12), range(12, 14)):  # the later ones link to older ones
        for n in pages:
            link = f'<a href="{(n * 5 + 1) % 12}.html">course {n}</a>'
            (site / f"{n}.html").write_text(f"<html><title>Page</title><p>{RECORDS[n]['text']} {link}")
        sync(both, site)
    assert both[1].get(str(site / "1.html"))["anchors"] == ["course 0", "course 12"]


def test_a_folder_is_kept_up_to_date(both, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for own in RECORDS[:20]:
        (folder / f"{own['id']}.txt").write_text(own["text"])
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    table = write_lines(folder / "rows.jsonl", RECORDS[:200])
    assert len(sync(both, folder).skipped) == 1
    for index in both:
        index.update([str(folder / "d3.txt"), "d5"], checked="yes")
    (folder / "d1.txt").unlink()
    (folder / "d2.txt").write_text("a comet")
    (folder / "d3.txt").rename(folder / "moved.txt")
    write_lines(table, RECORDS[4:150])
    assert sync(both, folder).gone == 2
    assert both[1].count("checked:yes") == 2


def test_an_id_belongs_to_one_source(both, tmp_path):
    spans = [(0, 200), (190, 300), (290, 400)]
    paths = [write_lines(tmp_path / f"{start:03}.jsonl", RECORDS[start:stop]) for start, stop in spans]
    messages = []
    for index in both:
        with pytest.raises(InputError, match=r"190\.jsonl was left out: its id 'd190'") as raised:
            index.sync(tl.read(*paths))
        messages.append(str(raised.value))
    assert messages[0] == messages[1] and len(both[1]) == 310
    assert_equal(*both)
    sync(both, *paths, replace=True)
    assert len(both[1]) == 400


def test_a_table_is_left_out_if_files_together_have_too_many_fields(both, tmp_path, monkeypatch):
    monkeypatch.setattr(shares, "SHARE_BYTES", 60_000)  # The first three are one share.
    paths = [
        write_lines(
            tmp_path / f"{name}.jsonl", [{"id": name, "text": "wide"} | {f"{name}{n}": n for n in range(width)}]
        )
        for name, width in {"a": 1100, "b": 1100, "c": 5, "d": 2100, "e": 900}.items()
    ]
    with pytest.raises(InputError, match="at most 2,000 fields"):
        both[1].add(tl.read(*paths[:2]))
    result = sync(both, *paths)
    assert [each.path for each in result.skipped] == [str(paths[n]) for n in (1, 3, 4)] and result.added == 2


def test_add_is_all_or_none_and_replaces_by_id(both, tmp_path):
    first, other = write_lines(tmp_path / "a.jsonl", RECORDS[:300]), write_lines(tmp_path / "b.jsonl", RECORDS[299:])
    for index in both:
        index.add(tl.read(first))
        with pytest.raises(InputError, match=r"The id 'd299' from .*b\.jsonl belongs to"):
            index.add(tl.read(other))
    write_lines(first, RECORDS[250:320])
    changes = [vars(index.add(tl.read(first))) for index in both]
    assert changes[0] == changes[1] == {"added": 20, "replaced": 50, "deleted": 0, "notes": []}
    assert_equal(*both)


def test_a_worker_killed_while_indexing_loses_and_doubles_nothing(both, tmp_path, monkeypatch):
    marker, stage = tmp_path / "killed", building.stage

    def dying(job, *more):
        """The third share's first worker dies with its segments written and its answer unsent."""
        staged = stage(job, *more)
        if job[2] == 2 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return staged

    monkeypatch.setattr(building, "stage", dying)
    assert sync(both, write_lines(tmp_path / "rows.jsonl", RECORDS)).added == 500
    assert marker.exists()
    assert len(list(both[1].path.glob("*.segment"))) == both[1].info()["segments"]


def test_a_killed_driver_leaves_the_index_whole_and_the_next_run_goes_on(cluster, both, tmp_path, caplog):
    source, (local, built) = write_lines(tmp_path / "rows.jsonl", RECORDS), both
    script = f"""
import time, textlode as tl
from textlode.distributed import building, shares
shares.SHARE_BYTES, stage = {shares.SHARE_BYTES}, building.stage
building.stage = lambda job, *more: stage(job, *more) if job[2] < 3 else time.sleep(600)
tl.Index.open({str(built.path)!r}, ray={cluster.address!r}).sync(tl.read({str(source)!r}))
"""
    with subprocess.Popen([sys.executable, "-c", script]) as driver:
        while len(list(built.path.glob("building/*.json"))) < 3 and driver.poll() is None:
            time.sleep(0.05)
        driver.kill()
    assert len(tl.Index.open(built.path)) == 0
    sync((local, built), source)
    assert "had finished 3 of" in caplog.text


def test_a_task_that_always_dies_is_an_error_and_commits_nothing(both, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "stage", lambda *_: os._exit(1))
    monkeypatch.setattr("textlode.distributed.cluster.RETRIES", 1)  # Each one starts a new worker.
    with pytest.raises(ClusterError, match="The work failed on the cluster"):
        tl.Index.open(both[1].path, ray="auto").sync(tl.read(write_lines(tmp_path / "rows.jsonl", RECORDS[:9])))
    assert len(tl.Index.open(both[1].path)) == 0


def test_a_full_disk_in_a_task_reads_as_on_one_machine_and_costs_no_finished_work(both, tmp_path, monkeypatch, caplog):
    source, stage = write_lines(tmp_path / "rows.jsonl", RECORDS), building.stage

    def filling(job, *more):
        with patch("textlode.index.directory.sync_file", side_effect=OSError(errno.ENOSPC, "No space left")):
            return stage(job, *more)

    with monkeypatch.context() as full, pytest.raises(StorageError, match="Free some space"):
        full.setattr(building, "stage", lambda job, *more: (stage if job[2] < 2 else filling)(job, *more))
        full.setattr(both[1].cluster, "_errors", nullcontext)  # No task fails, so Ray logs no traceback.
        both[1].sync(tl.read(source))
    assert sync(both, source).added == 500 and "had finished 2 of" in caplog.text


@pytest.mark.parametrize("token", ["wrong", None])
def test_a_cluster_that_wants_its_token_says_so(cluster, tmp_path, token):
    env = {name: value for name, value in os.environ.items() if not name.startswith("RAY_AUTH")}
    env |= {"HOME": str(tmp_path)} | ({"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token} if token else {})
    command = [sys.executable, "-m", "textlode", "index", tmp_path / "a", "examples", "--ray", cluster.address]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 1 and "Set RAY_AUTH_MODE=token" in done.stderr and "Traceback" not in done.stderr


def test_the_command(cluster, cli, tmp_path):
    source = write_lines(tmp_path / "rows.jsonl", RECORDS)
    assert cli("index", tmp_path / "a", source, "--ray", cluster.address, "--json").rows()[0]["documents"] == 500
    table = write_csv(tmp_path / "keyed.csv", [["key", "text"], ["k1", "moon"]])
    cli("index", tmp_path / "a", table, "--id", "key", "--ray", cluster.address)
    write_csv(table, [["key", "text"], ["k2", "comet"]])
    write_lines(source, RECORDS[:9])
    assert cli("index", tmp_path / "a", "--ray", cluster.address, "--json").rows()[0]["documents"] == 10
    assert tl.Index.open(tmp_path / "a").get("k2")["text"] == "comet"
    assert "cannot read a pipe" in cli("index", tmp_path / "a", "-", "--ray", cluster.address).err
