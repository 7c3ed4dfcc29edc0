"""Draw the README's chart from the summary table in docs/benchmarks.md."""

import math
import re
from html import escape

from harness import PAGE

CHART = PAGE.parent / "images" / "speed.svg"
WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 760, 250, 80, 62, 36, 16
TICKS = (1, 2, 5, 10, 20, 50, 100)
# The chart paints its own background, since a page's theme need not be the one that the browser reports.
STYLE = """<style>
  svg { font: 14px system-ui, sans-serif; --paper: #fff; --ink: #1f2328; --faint: #59636e; --rule: #d1d9e0 }
  @media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9198a1; --rule: #3d444d } }
  text { fill: var(--ink) } .faint { fill: var(--faint); font-size: 12px } .bold { font-weight: 600 }
  line { stroke: var(--rule) } rect { fill: #2f81f7 } .range { opacity: .45 } .paper { fill: var(--paper) }
</style>"""


def summary(page):
    """Each row's job, peer and ratio, which is a number or a range such as 2.4–6.1."""
    lines = re.search(r"^## Summary\n[^|]*((?:\|.*\n)+)", page, re.MULTILINE)[1].splitlines()
    header, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in lines)
    columns = [header.index(name) for name in ("Job", "Peer", "Times as fast")]
    return [[re.sub(r"\[(.*?)\]\(.*?\)|[`*]", r"\1", row[column]) for column in columns] for row in rows]


def draw(rows):
    """A bar a row, from the peer's speed on a logarithmic scale. The upper part of a range is paler."""
    ranges = [[float(number) for number in re.findall(r"[\d.]+", ratio)] for *_, ratio in rows]
    most, bottom = max(map(max, ranges)), TOP + ROW * len(rows)

    def x(ratio):
        return round(LEFT + (WIDTH - LEFT - RIGHT) * math.log(ratio) / math.log(most))

    def text(x, y, words, kind="", anchor="start"):
        return f'<text x="{x}" y="{y}" class="{kind}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {bottom + 10}" role="img">',
        STYLE,
        '<rect class="paper" width="100%" height="100%" rx="6"/>',
        text(16, 26, "Times as fast as the peer, on a two-core machine (logarithmic scale)", "bold"),
    ]
    for tick in (tick for tick in TICKS if x(tick) < WIDTH - RIGHT / 2):
        parts.append(f'<line x1="{x(tick)}" x2="{x(tick)}" y1="{TOP - 4}" y2="{bottom}"/>')
        parts.append(text(x(tick), TOP - 10, f"{tick}×", "faint", "middle"))
    for number, ((job, peer, ratio), ends) in enumerate(zip(rows, ranges, strict=True)):
        y = TOP + ROW * number
        parts += [text(LEFT - 12, y + 15, job, anchor="end"), text(LEFT - 12, y + 29, peer, "faint", "end")]
        for kind, end in (("range", x(max(ends))), ("least", x(min(ends)))):
            place = f'x="{min(LEFT, end)}" y="{y + 9}" width="{abs(end - LEFT)}" height="{BAR}"'
            parts.append(f'<rect class="{kind}" {place}/>')
        parts.append(text(max(LEFT, x(max(ends))) + 6, y + 22, f"{ratio}×", "bold"))
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(draw(summary(PAGE.read_text(encoding="utf-8"))), encoding="utf-8")
