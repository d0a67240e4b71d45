"""The latency of redirects at a steady rate, while statistics and an import run on the same core."""

import gc
import itertools
import random
import select
import socket
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack

import reports
import traffic
from bench import Bench
from load import Load

RATE = 10_000
# Enough that a stall of the server does not hold requests back.
CONNECTIONS = 512


def steady(port: int, requests: Iterator[bytes], seconds: int) -> list[float]:
    """Milliseconds from when each request was due, so that a stall counts for every request that it delays."""
    with ExitStack() as stack:
        poll = stack.enter_context(select.epoll())
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(CONNECTIONS)]
        for connection in idle:
            poll.register(connection, select.EPOLLIN)
        waiting, latencies, sent, began = dict[int, tuple[socket.socket, float]](), list[float](), 0, time.monotonic()
        while len(latencies) < RATE * seconds:
            while idle and sent < RATE * seconds and (due := began + sent / RATE) <= time.monotonic():
                connection, sent = idle.pop(), sent + 1
                connection.sendall(next(requests))
                waiting[connection.fileno()] = connection, due
            for number, _ in poll.poll(0):
                connection, due = waiting.pop(number)
                if not (answer := connection.recv(4096)).startswith(b"HTTP/1.1 302"):
                    raise SystemExit(f"a redirect gave {answer!r}")
                latencies.append((time.monotonic() - due) * 1000)
                idle.append(connection)
        return latencies


def run(bench: Bench) -> None:
    options, generator, server = bench.options, random.Random(bench.options.seed), bench.filled("clicked")
    links, browsers = list(server.links()), traffic.browser_headers(generator)
    # A server that has run for a while has them all cached.
    Load.visiting(server, links, browsers).rate(options.seconds)
    codes = traffic.zipf(generator, links)
    blocks = (generator.choice(browsers).replace("\t", "\r\n") for _ in codes)
    requests = itertools.cycle(
        [f"GET /{code} HTTP/1.1\r\n{block}\r\n\r\n".encode() for code, block in zip(codes, blocks, strict=True)]
    )

    # Its pauses would count as the server's.
    gc.disable()
    bench.stack.callback(gc.enable)

    def percentiles() -> tuple[float, float]:
        rounds = [
            statistics.quantiles(steady(server.port, requests, options.seconds), n=100) for _ in range(options.rounds)
        ]
        return statistics.median(each[49] for each in rounds), statistics.median(each[98] for each in rounds)

    print("       Redirects alone: a median of {:.2f} ms, and a p99 of {:.2f}".format(*percentiles()), flush=True)
    traffic.write_links(file := bench.folder / "links.csv", 500_000, options.seed)
    server.sign_in()
    server.begin_import(file)
    reading = Load.calling(server, [view.path() for view in reports.VIEWS])
    wrk = reading.begin(options.seconds * options.rounds + 1, connections=1)
    median, p99 = percentiles()
    if not server.is_importing():
        raise SystemExit("the import ended too soon")
    (read, _), imported = reading.finish(wrk), server.sql("SELECT count(*) FROM links WHERE length(code) = 9")
    detail = f"a median of {median:.2f}, beside {read:,} reports and {int(imported):,} imported links"
    bench.results.at_most("Redirect p99 beside other work, ms", 10, p99, detail)
