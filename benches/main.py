"""Measures Waypost beside other servers. All load goes to loopback, and stops by itself."""

import argparse
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import blocklist
import import_export
import redirects
import reports


def main() -> None:
    known = [*redirects.WORKLOADS, "statistics", "transfer", "blocklist"]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(known)}; by default, all")
    parser.add_argument("--waypost", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--chhoto", metavar="BINARY", help="also measure this Chhoto URL binary")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    wanted = options.workloads or known
    if unknown := set(wanted) - set(known):
        parser.error(f"there is no workload {unknown.pop()}")

    # This process and wrk keep off the servers' core.
    os.sched_setaffinity(0, {1})
    # Not /tmp, which may be memory, where a flush to disk costs nothing.
    with tempfile.TemporaryDirectory(prefix="waypost-bench-", dir="/var/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        if loads := [workload for workload in redirects.WORKLOADS if workload in wanted]:
            with ExitStack() as stack:
                redirects.run(options, stack, folder, loads)
        if "statistics" in wanted:
            with ExitStack() as stack:
                reports.run(options, stack, folder)
        if "transfer" in wanted:
            with ExitStack() as stack:
                import_export.run(options, stack, folder)
        if "blocklist" in wanted:
            with ExitStack() as stack:
                blocklist.run(options, stack, folder)


if __name__ == "__main__":
    main()
