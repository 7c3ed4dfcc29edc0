"""Searches over a slow link: python benchmarks/two_nodes.py CORPUS QUERIES [--delay 2] [--each 40]

Two Ray nodes run in network namespaces of their own, joined only by a relay that holds each packet for --delay
milliseconds. They have no route out. The documents are indexed through them, and --each queries of each set are asked
once. A page is ten hits with their fields and snippets, and the total. It must equal that of one machine.

It needs root on Linux, and ip and unshare.
"""

import fcntl
import os
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections import deque
from multiprocessing import get_context
from pathlib import Path

from harness import arguments, best_time, print_table

NEAR, FAR = "10.213.0.1", "10.213.0.2"  # The driver is on the near node.
NODE = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 80 << 20, "min_worker_port": 0, "max_worker_port": 0}
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000  # from linux/if_tun.h
LIFETIME = 1800  # seconds, after which the relay and the far node stop


def ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def open_device(name):
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN | IFF_NO_PI))
    return device


def bring_up(name, own, other):
    ip("link set lo up", f"address add {own} peer {other} dev {name}", f"link set {name} mtu 9000 up")


def relay(near, far, delay):
    """Pass packets both ways, each ``delay`` seconds late."""
    held, end = deque(), time.monotonic() + LIFETIME
    while (now := time.monotonic()) < end:
        while held and held[0][0] <= now:
            os.write(*held.popleft()[1:])
        for source in select.select([near, far], [], [], held[0][0] - now if held else 1)[0]:
            held.append((time.monotonic() + delay, far if source == near else near, os.read(source, 1 << 16)))


def packets_without_route(process):
    """How often something in a process's namespace has tried an address that is neither node's."""
    names, values = (line.split() for line in Path(f"/proc/{process}/net/snmp").read_text().splitlines()[:2])
    return int(values[names.index("OutNoRoutes")])


def run_far_node():
    """Prints a line at each step. The near node answers when the device is here, and then with the head's address."""
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    from textlode.distributed.private import private_cluster

    input("\n")
    bring_up("far", FAR, NEAR)
    head = input("\n")
    with private_cluster():
        Node(RayParams(gcs_address=head, node_ip_address=FAR, node_manager_port=0, **NODE), head=False)
    print(flush=True)
    time.sleep(LIFETIME)


def start_cluster(delay):
    """Start both nodes and join them. Returns the far node's process."""
    import ray
    from ray.cluster_utils import Cluster

    from textlode.distributed.private import private_cluster

    devices = open_device("near"), open_device("far")
    with private_cluster():
        command = ["unshare", "--net", sys.executable, __file__, "far"]
        far = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        far.stdout.readline()
        ip(f"link set far netns {far.pid}")
        bring_up("near", NEAR, FAR)
        print(file=far.stdin, flush=True)
        far.stdout.readline()
        get_context("fork").Process(target=relay, args=(*devices, delay), daemon=True).start()
        settings = {"node_ip_address": NEAR, "include_dashboard": False, "no_monitor": True}
        nodes = Cluster(initialize_head=True, head_node_args=NODE | settings)
        print(nodes.address, file=far.stdin, flush=True)
        far.stdout.readline()
        ray.init(nodes.address, _node_ip_address=NEAR, log_to_driver=False, logging_level="error")
    for _ in range(600):
        if len(ray.nodes()) == 2:
            return far
        time.sleep(0.1)
    sys.exit("The far node did not join.")


def page(index, query):
    hits = index.search(query)
    return hits.total, [(hit.id, hit.score, hit.fields, hit.snippet) for hit in hits]


def measure(options, folder):
    import ray

    import textlode as tl
    from textlode.distributed import shares, writer

    far = start_cluster(options.delay / 1000)
    shares.SHARE_BYTES, writer._SMALL_BYTES = options.corpus.stat().st_size // 2 + 1, 0  # a segment for each node
    sharded = tl.Index.create(Path(folder, "index.lode"), ray="auto")
    sharded.sync(tl.read(options.corpus))
    local, actors = tl.Index.open(sharded.path), sharded.searcher.shards._actors

    def call_all():
        return ray.get([actor.__ray_call__.remote(lambda _: Path("/proc/self/ns/net").readlink()) for actor in actors])

    print(f"Namespaces with a shard: {len(set(call_all()))}.")
    empty_call = statistics.median(best_time(call_all, 1)[0] for _ in range(50))
    print(f"An empty call to the shards: {1000 * empty_call:.1f} ms.\n")
    rounds, get, rows = [], sharded.cluster.get, []
    sharded.cluster.get = lambda calls: rounds.append(calls) or get(calls)
    for path in sorted(options.queries.glob("*.txt")):
        queries, times = path.read_text("utf-8").splitlines(), []
        for query in queries[options.each :][:10]:  # These warm the processes.
            page(sharded, query)
        rounds.clear()
        for query in queries[: options.each]:
            seconds, found = best_time(lambda: page(sharded, query), 1)  # noqa: B023
            times.append(1000 * seconds)
            if found != page(local, query):
                sys.exit(f"The answers to {query!r} differ.")
        rows.append([path.stem, len(rounds) / len(times), statistics.median(times)])
    print_table(["queries", "rounds a page", "median, ms"], rows)
    print(f"\nTries at other addresses: {sum(map(packets_without_route, ['self', far.pid]))}.")
    ray.shutdown()


if __name__ == "__main__":
    if sys.argv[1:] == ["far"]:
        run_far_node()
    elif os.environ.get("TWO_NODES") == "near" and os.getpid() == 1:
        measure(arguments(__doc__, "corpus", "queries", delay=2.0, each=40), tempfile.gettempdir())
    else:
        with tempfile.TemporaryDirectory() as scratch:
            # Whatever starts in a namespace of processes ends with the first of them.
            apart = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", sys.executable, *sys.argv]
            sys.exit(subprocess.run(apart, env=os.environ | {"TMPDIR": scratch, "TWO_NODES": "near"}).returncode)
