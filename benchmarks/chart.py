"""Publish the summary: python benchmarks/chart.py [FIGURES]

FIGURES is the file that summary.py wrote, and replaces the summary table in docs/benchmarks.md. The README's chart is
then drawn from that table.
"""

import argparse
import json
import math
import re
from html import escape
from pathlib import Path

from harness import PAGE, SUMMARY_ROWS

CHART = PAGE.parent / "images" / "speed.svg"
WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 780, 270, 80, 62, 36, 16
TICKS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200)
TABLE = re.compile(r"(^## Summary\n[^|]*)((?:\|.*\n)+)", re.MULTILINE)
HEADER = ["Job", "Peer", "Peer's setting", "textlode", "Peer's time", "Times as fast", "Results, textlode / peer"]
# The chart paints its own background, since a page's theme need not be the one that the browser reports.
STYLE = """<style>
  svg { font: 14px system-ui, sans-serif; --paper: #fff; --ink: #1f2328; --faint: #59636e; --rule: #d1d9e0 }
  @media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9198a1; --rule: #3d444d } }
  text { fill: var(--ink) } .faint { fill: var(--faint); font-size: 12px } .bold { font-weight: 600 }
  line { stroke: var(--rule) } rect { fill: #2f81f7 } .loss { fill: #d1242f } .paper { fill: var(--paper) }
</style>"""


def figure(value):
    """Two significant digits, or a whole number."""
    return f"{value:.0f}" if value >= 9.95 else f"{value:#.2g}"


def duration(seconds):
    return f"{seconds * 1e6:.0f} µs" if seconds < 0.01 else f"{seconds:#.3g}".rstrip(".") + " s"


def cells(contest):
    ours, theirs = contest["ours"], contest["theirs"]
    ratio = figure(theirs["seconds"] / ours["seconds"])
    notes = " / ".join(filter(None, [ours["note"], theirs["note"]]))
    results = contest["measure"].format(ours["quality"], theirs["quality"]) or notes
    times = duration(ours["seconds"]), duration(theirs["seconds"])
    shown = f"**{ratio}**" if float(ratio) < 1 else ratio
    return [contest["job"], contest["peer"], theirs["setting"], *times, shown, results]


def with_figures(page, figures):
    """The page, with a summary table of these figures. Losses are in bold."""
    lacking = [row for row in SUMMARY_ROWS if row not in figures or not figures[row]["publishable"]]
    if lacking:
        raise SystemExit(f"First run summary.py, in full and with the peers, for --rows {' '.join(lacking)}")
    rows = [cells(contest) for row in SUMMARY_ROWS for contest in figures[row]["contests"]]
    table = "".join(f"| {' | '.join(row)} |\n" for row in [HEADER, ["---"] * len(HEADER), *rows])
    return TABLE.sub(lambda match: match[1] + table, page)


def summary(page):
    """Each row's job, peer and ratio, which is a number or a range such as 2.4–6.1.

    Rows whose jobs differ only after a colon make one, with the range of their ratios.
    """
    lines = TABLE.search(page)[2].splitlines()
    header, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in lines)
    columns = [header.index(name) for name in ("Job", "Peer", "Times as fast")]
    jobs = {}
    for row in rows:
        job, peer, ratio = (re.sub(r"\[(.*?)\]\(.*?\)|[`*]", r"\1", row[column]) for column in columns)
        jobs.setdefault((job.partition(":")[0], peer), set()).update(ratio.split("–"))
    ends = {key: sorted({min(ratios, key=float), max(ratios, key=float)}, key=float) for key, ratios in jobs.items()}
    return [[*key, "–".join(ratios)] for key, ratios in ends.items()]


def draw(rows):
    """A bar a row, from the peer's speed on a logarithmic scale. A loss is red and points left; a range is paler."""
    ranges = [[float(number) for number in re.findall(r"[\d.]+", ratio)] for *_, ratio in rows]
    least, most = min(1, *map(min, ranges)), max(2, *map(max, ranges))
    bottom = TOP + ROW * len(rows)

    def x(ratio):
        return round(LEFT + (WIDTH - LEFT - RIGHT) * math.log(ratio / least) / math.log(most / least))

    def text(x, y, words, kind="", anchor="start"):
        return f'<text x="{x}" y="{y}" class="{kind}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {bottom + 10}" role="img">',
        STYLE,
        '<rect class="paper" width="100%" height="100%" rx="6"/>',
        text(16, 26, "Times as fast as the peer, on a two-core machine (logarithmic scale)", "bold"),
    ]
    for tick in (tick for tick in TICKS if LEFT <= x(tick) < WIDTH - RIGHT / 2):
        parts.append(f'<line x1="{x(tick)}" x2="{x(tick)}" y1="{TOP - 4}" y2="{bottom}"/>')
        parts.append(text(x(tick), TOP - 10, f"{tick}×", "faint", "middle"))
    for number, ((job, peer, ratio), ends) in enumerate(zip(rows, ranges, strict=True)):
        y = TOP + ROW * number
        parts += [text(LEFT - 12, y + 15, job, anchor="end"), text(LEFT - 12, y + 29, peer, "faint", "end")]
        for end in ends:
            kind, opacity = "loss" if end < 1 else "win", 1 if len(ends) == 1 else 0.55
            place = f'x="{min(x(1), x(end))}" y="{y + 9}" width="{abs(x(end) - x(1))}" height="{BAR}"'
            parts.append(f'<rect class="{kind}" opacity="{opacity}" {place}/>')
        label = f"{ratio}×, slower" if max(ends) < 1 else f"{ratio}×"
        parts.append(text(x(max(1, *ends)) + 6, y + 22, label, "bold"))
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, nargs="?", metavar="FIGURES")
    page = PAGE.read_text(encoding="utf-8")
    if path := parser.parse_args().figures:
        page = with_figures(page, json.loads(path.read_text(encoding="utf-8")))
        PAGE.write_text(page, encoding="utf-8")
    CHART.write_text(draw(summary(page)), encoding="utf-8")
