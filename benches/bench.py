"""What every workload is given: the options, a place for results, and instances to measure."""

import os
import random
import shutil
import subprocess
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import traffic
from results import Results
from servers import Waypost

# Links and clicks. The clicks are long-tailed and spread over a year, and there is a tag for each 250 links.
SIZES = {"small": (100_000, 1_000_000), "clicked": (100_000, 10_000_000), "large": (1_000_000, 10_000_000)}
OTHER_WORKSPACES = """
    WITH homes AS (INSERT INTO workspaces (name) SELECT 'Generated' FROM generate_series(1, {count}) RETURNING id),
    people AS (INSERT INTO users (email, home_id) SELECT id || '@example.com', id FROM homes RETURNING id, home_id)
    INSERT INTO members SELECT home_id, id, 'owner' FROM people"""


@dataclass
class Bench:
    options: Namespace
    results: Results
    # Both are cleared after each workload.
    stack: ExitStack
    folder: Path
    # Generated instances, of which each workload gets a copy.
    originals: Path

    def empty(self) -> Waypost:
        server = Waypost(self.folder / uuid4().hex[:8], self.options.waypost)
        server.run("user", "add", server.EMAIL, "--password-stdin")
        return server.serve(self.stack)

    def filled(self, size: str, **settings: str) -> Waypost:
        original = self.originals / f"{size}-{self.options.seed}"
        if not (original / "password").exists():
            self.generate(original, *SIZES[size])
        server = Waypost(self.folder / uuid4().hex[:8], self.options.waypost, **settings)
        subprocess.check_call(["cp", "-a", f"{original}/.", server.folder])
        os.sync()
        return server.serve(self.stack)

    def generate(self, folder: Path, links: int, clicks: int) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        server = Waypost(folder, self.options.waypost)
        said = server.run(*f"sample --days 365 --links {links} --clicks {clicks} --seed {self.options.seed}".split())
        with ExitStack() as stack:
            server.serve(stack).sql(OTHER_WORKSPACES.format(count=links // 500))
            generator = random.Random(self.options.seed)
            for workspace in range(2, 22):
                server.use_key_of(f"{workspace}@example.com")
                server.add([{"url": traffic.destination(generator)} for _ in range(links // 1000)])
            server.rest()
        (folder / "password").write_text(said.split()[-1])
