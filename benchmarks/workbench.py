"""The workbench over loopback: search latency, load while a writer commits, Explore, Extract and Teach.

SOURCE is indexed first. QUERIES is a folder of query sets, which are interleaved. The clients and the writer share
the machine with the server. Teaching takes its answers from the field named by --answers.
"""

import json
import multiprocessing
import selectors
import socket
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from itertools import chain, cycle, zip_longest
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from harness import arguments, best_time, print_table

import textlode as tl

CLIENTS, SECONDS = 16, 5
COMMIT_PAUSE, DOCUMENTS_A_COMMIT = 0.25, 50
START_PAUSE = 6  # seconds between starting the server and the first request, as when a browser opens
LABELS = 60


def ask(connection, method, path, body=None):
    connection.request(method, f"/api/{path}", body and json.dumps(body), {"content-type": "application/json"})
    response = connection.getresponse()
    content = response.read()
    assert response.status == 200, content
    return json.loads(content)


def finish(connection, path, **body):
    return finished(connection, path, **body)["result"]


def finished(connection, path, **body):
    job = ask(connection, "POST", path, {"q": ""} | body)
    while job["state"] == "running":
        job = ask(connection, "GET", f"jobs/{job['id']}")
    assert job["state"] == "done", job
    return job


def load(port, queries, clients, count=None, seconds=60, **scope):
    """Each client sends its next search when its last is answered. Returns the latencies in ms, errors and time."""
    requests = cycle(
        f"GET /api/search?{urlencode({'q': q} | scope)} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() for q in queries
    )
    latencies, errors, waiting, start = [], 0, {}, time.perf_counter()

    def send(client):
        waiting[client] = time.perf_counter(), bytearray()
        client.sendall(next(requests))

    with selectors.DefaultSelector() as selector:
        for _ in range(clients):
            selector.register(client := socket.create_connection(("127.0.0.1", port)), selectors.EVENT_READ)
            send(client)
        while waiting:
            ready = selector.select(30)
            assert ready, "the server does not answer"
            for key, _ in ready:
                sent, received = waiting[client := key.fileobj]
                received += (chunk := client.recv(1 << 16))
                assert chunk, "the server closed a connection"
                head, ended, body = received.partition(b"\r\n\r\n")
                if ended and len(body) == int(head.partition(b"content-length: ")[2].split()[0]):
                    latencies.append(1000 * (time.perf_counter() - sent))
                    errors += not head.startswith(b"HTTP/1.1 200")
                    if len(latencies) != count and time.perf_counter() < start + seconds:
                        send(client)
                    else:
                        del waiting[client]
                        selector.unregister(client).fileobj.close()
    return np.array(latencies), errors, time.perf_counter() - start


def write(path, texts, started, stop, commits):
    index, texts = tl.Index.open(path), cycle(texts)
    while not stop.wait(COMMIT_PAUSE):
        index.add([{"text": next(texts)} for _ in range(DOCUMENTS_A_COMMIT)])
        commits.value += started.is_set()
        started.set()


def spread(latencies):
    return "median {:.2f} ms, p99 {:.1f} ms".format(*np.percentile(latencies, [50, 99]))


def searching(port, path, queries):
    yield (
        f"one client, {len(queries):,} queries, each for the first time",
        spread(load(port, queries, 1, len(queries))[0]),
    )
    kept = ask(HTTPConnection("127.0.0.1", port), "POST", "sets", {"name": "All"})
    latencies = load(port, queries, 1, len(queries), set=kept["key"], complete="true")[0]
    yield f"one client, as the page asks, within a set of {kept['documents']:,}", spread(latencies)
    latencies, errors, seconds = load(port, queries, CLIENTS, seconds=2)
    yield f"{CLIENTS} clients", f"{len(latencies) / seconds:,.0f} a second, {errors} errors, {spread(latencies)}"
    context = multiprocessing.get_context("spawn")
    started, stop, commits = context.Event(), context.Event(), context.Value("i")
    writer = context.Process(target=write, args=(path, queries, started, stop, commits), daemon=True)
    writer.start()
    assert started.wait(120)
    latencies, errors, seconds = load(port, queries, CLIENTS, seconds=SECONDS)
    stop.set()
    writer.join()
    yield (
        f"{CLIENTS} clients, while another process makes {commits.value} commits in {SECONDS} s",
        f"{len(latencies) / seconds:,.0f} a second, {errors} errors, {spread(latencies)}",
    )


def exploring(port, path, queries):
    connection = HTTPConnection("127.0.0.1", port)
    broadest = max(queries[:20], key=lambda query: ask(connection, "GET", f"search?{urlencode({'q': query})}")["total"])
    for query in ("", broadest):
        for kind in ("words", "topics", "clusters", "map"):
            start = time.perf_counter()
            job = finished(connection, f"explore/{kind}", q=query, first_view=True)
            first, result = time.perf_counter() - start, job["result"]
            finish(connection, f"explore/results/{job['id']}/whole")
            whole = time.perf_counter() - start
            yield (
                f"{kind} of {query or 'everything'}",
                f"{first:.2f} s on {result['sampled']:,}, and {whole:.1f} s on all {result['selected']:,}",
            )
    job = ask(connection, "POST", "explore/topics", {"count": 100})
    latencies = load(port, queries, 1, seconds=1)[0]
    ask(connection, "DELETE", f"jobs/{job['id']}")
    yield "one client's searches, while 100 topics are fitted", spread(latencies)


def extracting(port, path, queries):
    connection = HTTPConnection("127.0.0.1", port)
    seconds, result = best_time(lambda: finish(connection, "extract"), 1)
    yield f"built-in rules on {result['selected']:,} documents", f"{seconds:.2f} s for {result['spans']:,} spans"


def teaching(port, path, answers):
    connection, index, times = HTTPConnection("127.0.0.1", port), tl.Index.open(path), []
    truth = {row["id"]: str(np.ravel(row[answers])[0]) for row in index.select(fields=["id", answers]).to_pylist()}
    lesson = finish(connection, "teach/lesson", field="taught")
    for _ in range(LABELS):
        id, start = lesson["next"][0]["id"], time.perf_counter()
        ask(connection, "PUT", "teach/label", {"field": "taught", "id": id, "label": truth.pop(id)})
        lesson = finish(connection, "teach/lesson", field="taught")
        times.append(time.perf_counter() - start)
    yield (
        f"save a label, retrain and choose, {LABELS} times",
        f"median {np.median(times):.2f} s, most {max(times):.2f} s",
    )
    start = time.perf_counter()
    count = finish(connection, "teach/predict", field="taught")["documents"]
    yield f"predict for {count:,} documents", f"{time.perf_counter() - start:.1f} s"
    index.refresh()
    rows = index.select(fields=["id", "taught_predicted"]).to_pylist()
    right = np.mean([row["taught_predicted"] == truth[row["id"]] for row in rows if row["id"] in truth])
    yield "accuracy", f"{lesson['accuracy']:.0%} shown, {right:.0%} on the documents with no label"
    seconds, lesson = best_time(lambda: finish(connection, "teach/lesson", field=answers), 1)
    yield f"a round when every document has a label, of {len(lesson['counts'])} classes", f"{seconds:.2f} s"


def main():
    options = arguments(__doc__, "source", "queries", parts="explore,extract,search", answers="label")
    sets = [path.read_text("utf-8").splitlines() for path in sorted(options.queries.glob("*.txt"), reverse=True)]
    queries = [query for query in chain(*zip_longest(*sets)) if query]
    parts = {"search": (searching, queries), "explore": (exploring, queries), "teach": (teaching, options.answers)}
    parts["extract"] = extracting, queries
    with tempfile.TemporaryDirectory() as folder:
        path, textlode = Path(folder, "index"), [sys.executable, "-m", "textlode"]
        subprocess.run([*textlode, "index", path, options.source], check=True, stdout=subprocess.DEVNULL)
        command = [*textlode, "serve", path, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                port = int(server.stdout.readline().rsplit(":", 1)[1].strip("/\n"))
                time.sleep(START_PAUSE)
                chosen = map(parts.__getitem__, options.parts.split(","))
                print_table(["what", "measured"], [row for run, given in chosen for row in run(port, path, given)])
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
