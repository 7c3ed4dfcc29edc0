"""Generated requests, valid and not, must never make the server fail."""

import os
import subprocess
import sys

import pytest


def test_schemathesis_finds_no_server_error(client, tmp_path):
    pytest.importorskip("schemathesis", reason="needs Schemathesis")
    examples = os.environ.get("TEXTLODE_EXAMPLES", "10")
    options = ["--checks", "not_a_server_error,response_schema_conformance", "--phases", "examples,fuzzing"]
    options += ["--max-examples", examples, "--seed", "0", "--request-timeout", "300", "--suppress-health-check", "all"]
    program = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"]
    command = [*program, "run", str(client.base_url.join("/api/openapi.json")), *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert run.returncode == 0, run.stdout + run.stderr
