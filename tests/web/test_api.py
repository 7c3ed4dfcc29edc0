import csv
import io
import subprocess
import sys
import time
from collections import Counter
from datetime import datetime

import httpx
import openpyxl
import pytest
from sample_files import pdf

import textlode as tl
from textlode.api import browsing


def finish(client, path, **body):
    job = client.post(f"/api/{path}", json=body).raise_for_status().json()
    while job["state"] == "running":
        job = client.get(f"/api/jobs/{job['id']}").json()
    assert job["state"] == "done", job["error"]
    return job


def search(client, **params):
    return client.get("/api/search", params=params).raise_for_status().json()


def rows(response):
    return list(csv.DictReader(io.StringIO(response.raise_for_status().content.decode("utf-8-sig"))))


@pytest.mark.parametrize(
    ("params", "options"),
    [
        ({}, {}),
        ({"offset": 2, "k": 3}, {"offset": 2, "k": 3}),
        ({"ranking": "tfidf"}, {"ranking": "tfidf"}),
        ({"exact": "true"}, {"exact": True}),
        ({"sort": "-date"}, {"sort": "-date"}),
        ({"filter": ["category=gardening", "date=2024-05"]}, {"where": "category:=gardening date:2024-05"}),
        ({"relevant": ["3"], "not_relevant": ["9"]}, {"relevant": ["3"], "not_relevant": ["9"]}),
    ],
)
def test_search_gives_what_the_library_gives(client, index, params, options):
    found, hits = search(client, q="tomato water", **params), index.search("tomato water", **options)
    assert hits and found["total"] == hits.total
    assert [(hit["id"], hit["score"], hit["snippet"]) for hit in found["hits"]] == [
        (hit.id, hit.score, hit.snippet) for hit in hits
    ]


def test_overview_counts_all_matches(client, articles):
    overview = client.get("/api/overview", params={"q": "garlic"}).json()
    matching = [article for article in articles if "garlic" in article["text"].lower()]
    assert dict(overview["facets"][0]["counts"]) == Counter(article["category"] for article in matching)
    months = {month: count for month, count in overview["histogram"]["counts"] if count}
    assert months == Counter(article["date"][:7] for article in matching)
    assert client.get("/api/overview", params={"q": "telescoop"}).json()["did_you_mean"] == "telescope"


def test_histograms_fill_gaps_and_suit_the_span():
    assert browsing.histogram("d", {"2023-12-31": 1, "2024-01-02": 2})["counts"] == [
        ("2023-12-31", 1),
        ("2024-01-01", 0),
        ("2024-01-02", 2),
    ]
    assert browsing.histogram("d", {"2023-11-01": 1, "2024-02-02": 2})["by"] == "month"
    assert len(browsing.histogram("d", {"2001-11-01": 1, "2024-02-02": 2})["counts"]) == 24
    stray = browsing.histogram("d", {"2024-02-01": 20, "2024-02-02": 20, "9999-12-31": 2})
    assert (stray["counts"], stray["outside"]) == ([("2024-02-01", 20), ("2024-02-02", 20)], 2)


def test_downloads_hold_every_match_and_no_formula(client, hostile):
    assert len(rows(client.post("/api/export", json={}))) == 41
    assert rows(client.post("/api/export", json={"q": "zebra"}))[0]["title"] == f"'{hostile['title']}"
    assert [row["id"] for row in rows(client.post("/api/export", json={"ids": ["7", "2", "gone"]}))] == ["2", "7"]
    assert rows(client.post("/api/export", json={"q": "zebra", "view": "concordance"}))[0]["match"] == "zebra"
    assert len(rows(client.post("/api/export", json={"view": "groups"}))) == 41
    book = client.post("/api/export", json={"q": "zebra", "format": "xlsx"}).content
    cell = openpyxl.load_workbook(io.BytesIO(book)).active["C2"]
    assert (cell.value, cell.data_type) == (hostile["title"], "s")


def test_a_download_past_the_limit_is_refused_not_cut(client, monkeypatch):
    monkeypatch.setattr(browsing, "MOST_EXPORTED", 5)
    for view in ("list", "concordance"):
        assert "Narrow the search" in client.post("/api/export", json={"q": "water", "view": view}).json()["detail"]


def test_a_tables_own_links_are_shown_as_a_field(client):
    documents = [{"id": "row", "text": "A ticket", "links": ["BUG-1"]}, {"id": "page", "html": "<a href='/b'>next</a>"}]
    client.post("/api/documents", json={"documents": documents}).raise_for_status()
    assert client.get("/api/document", params={"id": "row"}).json()["fields"]["links"] == ["BUG-1"]
    assert "links" not in client.get("/api/document", params={"id": "page"}).json()["fields"]


def test_add_and_delete(client):
    assert client.post("/api/documents", json={"documents": [{"id": "n", "text": "quagga"}]}).json()["added"] == 1
    assert search(client, q="quagga")["total"] == 1
    assert client.post("/api/documents/delete", json={"ids": ["n"]}).json() == {"deleted": 1}
    assert client.get("/api/document", params={"id": "n"}).status_code == 404


def test_a_busy_writer_blocks_neither_search_nor_labels(client, index):
    with index.writing():
        assert search(client, q="bread")["total"]
        assert client.put("/api/teach/label", json={"id": "1", "label": "x"}).status_code == 200
        assert client.post("/api/documents/delete", json={"ids": ["1"]}).status_code == 409


def test_originals_are_only_files_that_were_read(client, index, tmp_path):
    (folder := tmp_path / "files").mkdir()
    (folder / "paper.pdf").write_bytes(pdf(["An opening page"], ["The okapi page"]))
    (folder / "page.html").write_text("<p>gnu</p><script>alert(1)</script>")
    (secret := tmp_path / "private.txt").write_text("not indexed")
    index.sync(tl.read(folder))
    forged = {"id": str(secret), "path": str(secret), "parent": str(secret), "text": "forged"}
    assert client.post("/api/documents", json={"documents": [forged | {"_source": str(secret)}]}).status_code == 400
    client.post("/api/documents", json={"documents": [forged]}).raise_for_status()

    def original(id):
        return client.get("/api/original", params={"id": id})

    hit = search(client, q="okapi")["hits"][0]
    assert hit["page"] == 2
    assert original(hit["id"]).headers["content-type"] == "application/pdf"
    page = original(search(client, q="gnu")["hits"][0]["id"])
    assert page.content == (folder / "page.html").read_bytes()
    assert page.headers["content-type"] == "application/octet-stream"
    assert page.headers["content-disposition"].startswith("attachment")
    assert "sandbox" in page.headers["content-security-policy"]
    assert original(str(secret)).status_code == original("1").status_code == 404
    (folder / "paper.pdf").unlink()
    (folder / "paper.pdf").symlink_to(secret)
    assert original(hit["id"]).status_code == 404


def test_explore_a_selection(client):
    words = finish(client, "explore/words", filter=["category=astronomy"])["result"]
    assert words["summary"]["documents"] == 8
    assert {"sky", "moon"} <= {row["word"] for row in words["keywords"][:6]}
    job = finish(client, "explore/topics", count=5)
    assert len(job["result"]["themes"]) == 5 and len(job["result"]["trend"]["values"]) == 12
    assert len(rows(client.get(f"/api/jobs/{job['id']}/tables/documents"))) == 41


@pytest.mark.parametrize("kind", ["words", "topics", "clusters", "map"])
@pytest.mark.parametrize(("query", "count"), [("zebra", 1), ("id:1 OR id:2", 2)])
def test_explore_tiny_selections(client, kind, query, count):
    assert finish(client, f"explore/{kind}", q=query)["result"]["selected"] == count


def test_labels_model_and_predictions(client, articles, tmp_path, cli):
    for article in articles[:25]:
        client.put("/api/teach/label", json={"id": article["id"], "label": article["category"]}).raise_for_status()
    assert finish(client, "teach/predict")["result"] == {"documents": 41, "field": "label_predicted"}
    (tmp_path / "m.model").write_bytes(client.post("/api/teach/model", json={}).content)
    (tmp_path / "new.txt").write_text("Oil the chain and pump the tyres of your bike before a ride.")
    assert cli("predict", tmp_path / "m.model", tmp_path / "new.txt", "--json").rows()[0]["predicted"] == "cycling"
    (tmp_path / "labels.csv").write_bytes(client.get("/api/teach/labels").content)
    assert cli("train", tmp_path / "again.model", tmp_path / "labels.csv", "--label", "label").code == 0


def test_extractors_are_chosen_by_name_and_rules_open_no_file(serve, index, tmp_path):
    tagger = tl.Tagger().fit([["see", "Saturn", "rise"], ["no", "planet"]] * 9, [["O", "B-BODY", "O"], ["O", "O"]] * 9)
    client = serve(index, extractors={"bodies": tagger})
    found = finish(client, "extract", q="saturn", extractor="bodies")["result"]
    assert "Saturn" in dict(found["fields"][0]["values"])
    (words := tmp_path / "words.txt").write_text("bread")
    for body in ({"rules": f'food = file("{words}")'}, {"extractor": str(words)}):
        assert client.post("/api/extract", json=body).status_code == 400


def test_extraction_finds_a_body_under_another_name(serve, tmp_path):
    index = tl.Index.create(tmp_path / "other.lode")
    index.add([{"id": "a", "body": "The whole thing costs $5 today.", "note": "Paid."}])
    assert finish(serve(index), "extract")["result"]["documents"][0]["spans"][0]["value"] == "$5"


def test_odd_documents_are_refused_or_shown(client):
    def add(document, replace="false"):
        body = f'{{"documents": [{document}], "replace": {replace}}}'
        return client.post("/api/documents", content=body, headers={"content-type": "application/json"}).status_code

    assert add('{"\\ud800": "x"}') == add('{"id": "1", "text": "new"}') == 400
    assert add(f'{{"id": "1", "text": "new", "deep": {"[" * 300}{"]" * 300}}}', "true") == 200
    assert client.get("/api/document", params={"id": "1"}).json()["fields"]["text"] == "new"


def test_an_empty_index_is_served(serve, tmp_path):
    client = serve(tl.Index.create(tmp_path / "empty.lode"))
    assert client.get("/api/index").json()["documents"] == 0
    assert search(client, q="a") == search(client) == {"total": 0, "hits": []}


def test_the_command_serves_and_follows_another_process(index, cli):
    command = [sys.executable, "-c", "from textlode.cli import main; main()", "serve", index.path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            index.add([{"text": "quagga"}])
            with httpx.Client(base_url=address, timeout=300, trust_env=False) as client:
                assert any(search(client, q="quagga")["total"] or time.sleep(0.1) for _ in range(600))
            taken = cli("serve", index.path, "--port", address.split(":")[2].strip("/"))
            assert taken.code == 1 and "--port" in taken.err
        finally:
            server.kill()


def test_a_blank_title_gives_way_to_the_subject(client):
    client.post("/api/documents", json={"documents": [{"id": "n", "title": "", "subject": "Hi", "text": "quagga"}]})
    assert client.get("/api/search?q=quagga").json()["hits"][0]["title"] == "Hi"


def test_a_workbook_of_counted_values_has_whole_dates_as_dates(client):
    text = "A quagga on 3 May 2024, and in June 2023. Ticket 20240503, or 2024-13-01."
    client.post("/api/documents", json={"documents": [{"id": "n", "text": text}]})
    job = finish(client, "extract", q="quagga", rules="use date\nticket = /20240503|2024-13-01/")
    book = client.get(f"/api/jobs/{job['id']}/tables/values?format=xlsx").content
    values = [cell.value for cell in openpyxl.load_workbook(io.BytesIO(book)).active["B"][1:]]
    assert values == ["2023-06", datetime(2024, 5, 3), "2024-13-01", "20240503"]
