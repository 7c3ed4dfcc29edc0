"""How fast the built-in rules turn strings into spans with normal forms, and how time grows on text made to stall."""

from collections import Counter

from harness import arguments, best_time, print_table, read_jsonl

import textlode as tl

options = arguments(__doc__, "data")
rules, rows = tl.Rules(), []
rules.extract("é $5 on 5 May, +44 20 7946 0958, a@acme.example")
for name in ("reuters21578", "20newsgroups", "spamassassin", "10kgnad-sample", "sms-spam"):
    texts = [record["text"] for record in read_jsonl(options.data / name / "train.jsonl.gz")]
    size = sum(len(text.encode()) for text in texts) / 1e6
    (one, _), (every, found) = (best_time(lambda: rules.find(texts, n), 3) for n in (1, None))  # noqa: B023
    rows.append(
        [name, size, size / one, size / every, ", ".join(f"{n:,} {f}" for f, n in Counter(found.fields).items())]
    )
print_table(["text", "MB", "MB/s, one thread", "MB/s, all cores", "found"], rows)

rows = []
for pattern, unit in ('(word+)+ "end"', "a "), ("/(a|a-?)*b/", "a-"), ("email | url | phone", "a.1"):
    stalling = tl.Rules(f"x = {pattern}")
    times = [best_time(lambda: stalling.extract(unit * n), 1)[0] for n in (250_000, 1_000_000)]  # noqa: B023
    rows.append([f"`{pattern}`".replace("|", r"\|"), f"`{unit}`", *times])
print()
print_table(["pattern", "text", "seconds, 250,000 repeats", "seconds, 1,000,000"], rows)
