"""Time and peak memory of the topics and cluster commands on one large file, from start to exit.

python benchmarks/mining_scale.py CORPUS.jsonl [--commands "topics;cluster -k 50"]
"""

from harness import arguments, print_table, run_textlode

KMEANS = "cluster -k 200 --method kmeans"
COMMANDS = ["topics", "cluster", "cluster --duplicates", KMEANS, f"{KMEANS} --canopies", "cluster -k 20 --method ward"]


if __name__ == "__main__":
    options, rows = arguments(__doc__, "corpus", commands=";".join(COMMANDS)), []
    for command in options.commands.split(";"):
        name, *words = command.split()
        seconds, memory, lines = run_textlode(name, options.corpus, *words, "--json")
        rows.append([f"`{command}`", seconds, memory / 1e9, lines])
    print_table(["command", "seconds", "GB", "rows shown"], rows)
