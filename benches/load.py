"""Load from wrk, which sends each connection's next request as soon as the last is answered."""

import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from servers import Server

CONNECTIONS = 64


@dataclass
class Load:
    server: Server
    paths: list[str]
    headers: list[str]
    mode: str = "visit"

    @classmethod
    def visiting(cls, server: Server, codes: list[str], browsers: list[str], mode: str = "visit") -> Self:
        return cls(server, [f"/{code}" for code in codes], browsers, mode)

    @classmethod
    def calling(cls, server: Server, paths: list[str], mode: str = "visit") -> Self:
        headers = "\t".join(["Host: localhost", *(f"{name}: {value}" for name, value in server.headers.items())])
        return cls(server, paths, [headers], mode)

    @classmethod
    def creating(cls, server: Server, path: str, field: str) -> Self:
        return cls.calling(server, [path], f'{{"{field}":"https://www.example.com/articles/%d?ref=api"}}')

    def begin(self, seconds: int, connections: int = CONNECTIONS) -> "subprocess.Popen[bytes]":
        files = [self.server.folder / "paths", self.server.folder / "headers"]
        for file, lines in zip(files, [self.paths, self.headers], strict=True):
            file.write_text("\n".join(lines))
        script, url = Path(__file__).with_name("load.lua"), f"http://127.0.0.1:{self.server.port}"
        wrk = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", str(script)]
        return subprocess.Popen([*wrk, url, "--", *files, self.mode], stdout=subprocess.PIPE)

    def finish(self, wrk: "subprocess.Popen[bytes]") -> tuple[int, float]:
        """Requests served, and seconds."""
        served, micros, refused, failed = map(int, wrk.communicate()[0].split(b"RESULT")[1].split())
        if failed or refused != (served if self.mode == "guess" else 0):
            raise SystemExit(f"{failed} requests failed and {refused} of {served} were refused")
        return served, micros / 1e6

    def rate(self, seconds: int, meanwhile: Callable[[], object] = lambda: None) -> float:
        """Requests a second, with the CPU time spent after the load added to the load's."""
        began, wrk = time.time(), self.begin(seconds)
        meanwhile()
        served, lasted = self.finish(wrk)
        busy = busy_seconds()
        self.server.settle()
        afterwards = busy_seconds() - busy
        recorded = self.server.clicks_since(began) if self.mode == "visit" else None
        # wrk does not count the answers that are on their way when it stops.
        if recorded is not None and not served <= recorded <= served + CONNECTIONS:
            raise SystemExit(f"{served} redirects were served, but {recorded} clicks recorded")
        return served / (lasted + afterwards)


def busy_seconds() -> float:
    user, nice, system, _, _, irq, softirq = map(int, Path("/proc/stat").read_text().split("cpu0")[1].split()[:7])
    return (user + nice + system + irq + softirq) / os.sysconf("SC_CLK_TCK")
