"""Small files in Outlook's formats. A message is a dict of properties by number, whose values' types give theirs."""

import struct
from datetime import UTC, datetime
from itertools import count

SUBJECT, BODY, RTF, HTML, CODE_PAGE, FILE_NAME, DATA = 0x37, 0x1000, 0x1009, 0x1013, 0x3FFD, 0x3707, 0x3701
_END, _NONE = 0xFFFFFFFE, 0xFFFFFFFF


class Narrow(bytes):
    """A string in the message's code page."""


def _typed(value):
    if isinstance(value, datetime):
        return 0x40, struct.pack("<Q", int((value - datetime(1601, 1, 1, tzinfo=UTC)).total_seconds()) * 10**7)
    if isinstance(value, int):
        return 0x03, struct.pack("<I", value)
    if isinstance(value, str):
        return 0x1F, (value + "\0").encode("utf-16-le")
    return (0x1E, value + b"\0") if isinstance(value, Narrow) else (0x102, value)


def compound(tree):
    """A compound file of nested dicts of bytes, each under 4,096 long."""
    entries, small, chains = [], bytearray(), []

    def add(name, content, sibling):
        place = len(entries)
        entries.append(None)
        child, start, size = _NONE, _END, 0
        if isinstance(content, dict):
            for inner in sorted(content, key=lambda name: (len(name), name.upper()), reverse=True):
                child = add(inner, content[inner], child)
        elif content:
            start, size, sectors = len(chains), len(content), -(-len(content) // 64)
            chains.extend([*range(start + 1, start + sectors), _END])
            small.extend(content.ljust(64 * sectors, b"\0"))
        entries[place] = [name, 1 if isinstance(content, dict) else 2, sibling, child, start, size]
        return place

    add("Root Entry", tree, _NONE)
    entries[0][1], entries[0][4:] = 5, (1, len(small))
    directory = b"".join(
        struct.pack("<64sHBBIII36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _NONE, *others)
        for name, kind, *others in entries
    )
    table, starts, body = [0xFFFFFFFD], [], b""
    for run in (bytes(small), struct.pack(f"<{len(chains)}I", *chains), directory):
        sectors = -(-len(run) // 512)
        starts.append(len(table))
        table += [*range(len(table) + 1, len(table) + sectors), _END]
        body += run.ljust(512 * sectors, b"\0")
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<9I", 1, starts[2], 0, 4096, starts[1], starts[2] - starts[1], _END, 0, 0)
    return header.ljust(512, b"\xff") + struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff") + body


def storage(properties, recipients=(), attachments=(), header=24):
    """An attachment's DATA may be such a storage: an embedded message."""
    tree, rows = {}, bytes(header)
    for key, value in properties.items():
        kind, data = (0x0D, value) if isinstance(value, dict) else _typed(value)
        rows += struct.pack("<HHI8s", kind, key, 6, data if kind in (0x03, 0x40) else struct.pack("<I", len(data)))
        if kind not in (0x03, 0x40):
            tree[f"__substg1.0_{key:04X}{kind:04X}"] = data
    for prefix, each in (("__recip", recipients), ("__attach", attachments)):
        tree |= {f"{prefix}_version1.0_#{n:08X}": storage(own, header=8) for n, own in zip(count(), each)}
    return tree | {"__properties_version1.0": rows}


def msg(properties, recipients=(), attachments=()):
    return compound(storage(properties, recipients, attachments, header=32))


def tnef(properties, attachments=()):
    """An attachment's DATA may be another such file: an embedded message."""

    def attribute(level, name, data):
        return struct.pack("<BII", level, name, len(data)) + data + struct.pack("<H", sum(data) & 0xFFFF)

    def listed(own):
        data = struct.pack("<I", len(own))
        for key, value in own.items():
            kind, raw = _typed(value)
            if raw.startswith(b'x\x9f>"'):
                kind, raw = 0x0D, bytes.fromhex("0703020000000000c000000000000046") + raw
            sized = b"" if kind in (0x03, 0x40) else struct.pack("<II", 1, len(raw))
            data += struct.pack("<HH", kind, key) + sized + raw + bytes(-len(raw) % 4)
        return data

    data = b'x\x9f>"\1\0' + attribute(1, 0x69003, listed(properties))
    return data + b"".join(
        attribute(2, 0x69002, bytes(14)) + attribute(2, 0x69005, listed(each)) for each in attachments
    )
