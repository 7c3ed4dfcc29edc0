"""The main paths in the system's Firefox. Playwright needs its own build, so this speaks WebDriver BiDi."""

import csv
import json
import os
import re
import shutil
import subprocess
import time
from itertools import count

import pytest

PATIENCE = int(os.environ.get("TEXTLODE_PATIENCE", "120"))
ENTER, ESCAPE = "\ue007", "\ue00c"


class Tab:
    def __init__(self, socket):
        self.socket, self.numbers, self.errors = socket, count(), []
        self.ask("session.new", capabilities={})
        self.ask("session.subscribe", events=["log.entryAdded"])
        self.context = self.ask("browsingContext.create", type="tab")["context"]
        self.ask("browsingContext.setViewport", context=self.context, viewport={"width": 1280, "height": 900})

    def ask(self, method, **params):
        self.socket.send(json.dumps({"id": (number := next(self.numbers)), "method": method, "params": params}))
        while (answer := json.loads(self.socket.recv(PATIENCE))).get("id") != number:
            if answer["params"].get("type") == "javascript":
                self.errors.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, url):
        self.ask("browsingContext.navigate", context=self.context, url=str(url), wait="complete")

    def find(self, selector, text=""):
        """Wait for an element that has some text, bring it into view, and return its reference."""
        script = f"""(() => {{
            const found = [...document.querySelectorAll({json.dumps(selector)})]
                .find((own) => own.innerText?.includes({json.dumps(text)}) ?? true);
            found?.scrollIntoView({{ block: "center" }});
            return !document.querySelector("main[aria-busy=true], .panel[aria-busy=true]") && found;
        }})()"""
        target = {"target": {"context": self.context}, "awaitPromise": False}
        return until(lambda: self.ask("script.evaluate", expression=script, **target)["result"].get("sharedId"))

    def click(self, selector, text=""):
        origin = {"type": "element", "element": {"sharedId": self.find(selector, text)}}
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.act("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *press])

    def type(self, keys):
        self.act("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def act(self, device, actions):
        self.ask(
            "input.performActions", context=self.context, actions=[{"type": device, "id": device, "actions": actions}]
        )


def until(attempt):
    deadline = time.monotonic() + PATIENCE
    while not (found := attempt()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.fixture
def tab(tmp_path):
    """Downloads go to ``tmp_path``."""
    sockets = pytest.importorskip("websockets.sync.client", reason="needs websockets")
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on PATH")
    (profile := tmp_path / "profile").mkdir()
    settings = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path), "network.dns.disabled": True}
    (profile / "user.js").write_text("".join(f"user_pref({json.dumps(own)[1:-1]});\n" for own in settings.items()))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with (log := tmp_path / "firefox.log").open("w") as file, subprocess.Popen(command, stderr=file) as firefox:
        try:
            address = until(lambda: re.search(r"(ws://127\.0\.0\.1:\d+)\s", log.read_text()))[1]
            with sockets.connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield (opened := Tab(socket))
            assert opened.errors == []
        finally:
            firefox.terminate()


def test_search_select_download_explore_extract_and_teach(tab, client, index, tmp_path):
    tab.open(client.base_url)
    tab.find(".total", "41 documents")
    tab.type("telesc")
    tab.find(".total", f"{index.count('telesc*')} documents")
    tab.click(".hit h3 a")
    tab.find(".matches", "Match")
    tab.type(ESCAPE)
    tab.find("dialog:not([open])")
    tab.click(".tabs a", "Groups")
    group = client.get("/api/groups", params={"q": "telesc*"}).json()[0]
    tab.click("a", "Select these")
    tab.find(".total", f"{len(group['hits'])} document")
    tab.click("button", "CSV")
    file = tmp_path / "results.csv"
    text = until(lambda: file.exists() and file.read_text("utf-8-sig"))
    assert {row["id"] for row in csv.DictReader(text.splitlines())} == {hit["id"] for hit in group["hits"]}

    tab.open(client.base_url.join("/#/explore?tab=map"))
    tab.find(".plane")
    tab.open(client.base_url.join("/#/extract?q=zebra"))
    tab.find(".excerpts mark", "$5")
    tab.click("#areas a", "Teach")
    tab.find(".stage", "zebra")
    tab.click("input[aria-label='New label']")
    tab.type(f"junk{ENTER}")
    until(lambda: index.refresh() and "label" in index.fields)
    assert index.search("zebra")[0]["label"] == "junk"
