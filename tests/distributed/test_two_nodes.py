"""Two nodes in network namespaces of their own, with 2 ms between them and no route out."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
QUERIES = ["sourdough starter", '+"the oven" -bread', "title:garden wat*", '"soil water"~5 (frost OR rane~)', "xyzzy"]


def test_a_page_is_one_round_and_nothing_else_is_contacted(tmp_path):
    pytest.importorskip("ray", reason='needs the extra ".[ray]"')
    if sys.platform != "linux" or not shutil.which("ip") or not os.access("/dev/net/tun", os.W_OK):
        pytest.skip("needs Linux with iproute2")
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make network namespaces")
    (tmp_path / "mixed.txt").write_text("\n".join(QUERIES))
    command = [sys.executable, ROOT / "benchmarks/two_nodes.py", ROOT / "examples/articles.jsonl", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert "Namespaces with a shard: 2." in done.stdout and "Tries at other addresses: 0." in done.stdout
    assert float(re.search(r"shards: (\S+) ms", done.stdout)[1]) >= 4  # The link is as slow as it should be.
    assert "| mixed | 1 |" in done.stdout
