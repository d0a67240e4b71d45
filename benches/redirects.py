"""Redirects and creates under load, beside nginx."""

import os
import random
import statistics
import subprocess
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import traffic
from servers import Chhoto, Nginx, Server, Waypost

CONNECTIONS = 64
LINKS = 100_000
WORKLOADS = ["hot", "zipf", "unknown", "misses", "rules", "create"]


@dataclass
class Load:
    server: Server
    paths: list[str]
    headers: list[str]
    mode: str = "visit"

    def rate(self, seconds: int) -> float:
        """Requests a second, with the CPU time spent after the load added to the load's."""
        files = [self.server.folder / "paths", self.server.folder / "headers"]
        for file, lines in zip(files, [self.paths, self.headers], strict=True):
            file.write_text("\n".join(lines))
        clicks_before = self.server.clicks()
        script = Path(__file__).with_name("load.lua")
        wrk = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", str(script)]
        output = subprocess.check_output([*wrk, f"http://127.0.0.1:{self.server.port}", "--", *files, self.mode])
        busy = busy_seconds()
        self.server.settle()
        afterwards = busy_seconds() - busy

        served, micros, refused, failed, _ = map(int, output.split(b"RESULT")[1].split())
        if failed or refused != (served if self.mode == "guess" else 0):
            raise SystemExit(f"{failed} requests failed and {refused} of {served} were refused")
        if clicks_before is not None and self.mode == "visit":
            recorded = (self.server.clicks() or 0) - clicks_before
            # wrk does not count the answers that are on their way when it stops.
            if not served <= recorded <= served + CONNECTIONS:
                raise SystemExit(f"{served} redirects were served, but {recorded} clicks recorded")
        return served / (micros / 1e6 + afterwards)


def busy_seconds() -> float:
    user, nice, system, _, _, irq, softirq = map(int, Path("/proc/stat").read_text().split("cpu0")[1].split()[:7])
    return (user + nice + system + irq + softirq) / os.sysconf("SC_CLK_TCK")


def run(options: Namespace, stack: ExitStack, folder: Path, wanted: list[str]) -> None:
    generator = random.Random(options.seed)
    browsers = traffic.browser_headers(generator)

    def instance(name: str, count: int, extra: traffic.Json, **settings: str) -> tuple[Waypost, dict[str, str]]:
        server = Waypost(stack, folder / name, options.waypost, None, **settings)
        return server, server.add([{"url": traffic.destination(generator)} | extra for _ in range(count)])

    def visits(server: Server, codes: list[str], mode: str = "visit") -> Load:
        return Load(server, [f"/{code}" for code in codes], browsers, mode)

    def creates(server: Server, path: str, field: str) -> Load:
        headers = "\t".join(["Host: localhost", *(f"{name}: {value}" for name, value in server.headers.items())])
        return Load(server, [path], [headers], f'{{"{field}":"https://www.example.com/articles/%d?ref=api"}}')

    waypost, links = instance("plain", LINKS, {})
    servers: dict[str, Server] = {"nginx": Nginx(stack, folder / "nginx", links), "Waypost": waypost}
    if options.chhoto:
        servers["Chhoto"] = Chhoto(stack, folder / "chhoto", options.chhoto, links)
    codes = list(links)
    popular = traffic.zipf(generator, codes)
    loads = {
        "hot": {name: visits(server, codes[:1]) for name, server in servers.items()},
        "zipf": {name: visits(server, popular) for name, server in servers.items()},
        "unknown": {name: visits(server, codes[:1], "guess") for name, server in servers.items()},
    }
    if "misses" in wanted:
        large, many = instance("large", 10 * LINKS, {}, CACHE_SIZE="10MB")
        loads["misses"] = {
            "nginx": loads["zipf"]["nginx"],
            "Waypost": visits(large, generator.sample(list(many), len(many))),
        }
    if "rules" in wanted:
        ruled, with_rules = instance("rules", LINKS, {"rules": traffic.RULES})
        loads["rules"] = {
            "plain": loads["zipf"]["Waypost"],
            "Waypost": visits(ruled, traffic.zipf(generator, list(with_rules))),
        }
    loads["create"] = {"nginx": loads["zipf"]["nginx"], "Waypost": creates(waypost, "/api/links", "url")}
    if options.chhoto:
        loads["create"]["Chhoto"] = creates(servers["Chhoto"], "/api/new", "longlink")

    for workload in wanted:
        rounds = [
            {name: load.rate(options.seconds) for name, load in loads[workload].items()} for _ in range(options.rounds)
        ]
        rates = [f"{name} {statistics.median(each[name] for each in rounds):,.0f}/s" for name in rounds[0]]
        ratios = [
            f"{statistics.median(each['Waypost'] / each[name] for each in rounds):.3f} × {name}"
            for name in rounds[0]
            if name != "Waypost"
        ]
        print(f"{workload:8} {', '.join(ratios)}  ({', '.join(rates)})", flush=True)
        if workload == "zipf":
            print(f"memory   {waypost.megabytes('VmHWM'):.0f} MB at its peak", flush=True)
