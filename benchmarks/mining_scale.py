"""Time and peak memory of the topics and cluster commands on one large file, from start to exit.

python benchmarks/mining_scale.py CORPUS.jsonl [--commands "topics;cluster -k 50"]
"""

import os
import subprocess
import sys

from harness import arguments, best_time, print_table

KMEANS = "cluster -k 200 --method kmeans"
COMMANDS = ["topics", "cluster", "cluster --duplicates", KMEANS, f"{KMEANS} --canopies", "cluster -k 20 --method ward"]


def run(command, corpus):
    """The lines that the command printed, and its peak memory in GB."""
    name, *options = command.split()
    line = [sys.executable, "-m", "textlode", name, corpus, *options, "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as process:
        lines = sum(1 for _ in process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"textlode {command} failed.")
    return lines, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


if __name__ == "__main__":
    options, rows = arguments(__doc__, "corpus", commands=";".join(COMMANDS)), []
    for command in options.commands.split(";"):
        seconds, (lines, memory) = best_time(lambda command=command: run(command, options.corpus), 1)
        rows.append([f"`{command}`", seconds, memory, lines])
    print_table(["command", "seconds", "GB", "rows shown"], rows)
