"""Measures Waypost beside other servers. All load goes to loopback, and stops by itself."""

import argparse
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import blocklist
import endurance
import features
import import_export
import latency
import lists
import redirects
import reports
from bench import Bench
from results import Results

WORKLOADS = dict.fromkeys(redirects.WORKLOADS, redirects.run) | {
    "latency": latency.run,
    "statistics": reports.run,
    "lists": lists.run,
    "features": features.run,
    "transfer": import_export.run,
    "blocklist": blocklist.run,
    "endurance": endurance.run,
}


def scratch_folder(stack: ExitStack) -> Path:
    # Not /tmp, which may be memory, where a flush to disk costs nothing.
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="waypost-bench-", dir="/var/tmp")))
    folder.chmod(0o755)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=f"any of {', '.join(WORKLOADS)}")
    parser.add_argument("--waypost", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--chhoto", metavar="BINARY", help="also measure this Chhoto URL binary")
    parser.add_argument("--keep", metavar="FOLDER", type=Path, help="keep generated data there, for the next run")
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw the results as SVG")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    options, results = parser.parse_args(), Results()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload {unknown.pop()}")

    # This process and wrk keep off the servers' core.
    os.sched_setaffinity(0, {1})
    with ExitStack() as whole_run:
        originals = options.keep or scratch_folder(whole_run)
        originals.mkdir(exist_ok=True)
        for run in dict.fromkeys(WORKLOADS[name] for name in options.workloads):
            with ExitStack() as stack:
                run(Bench(options, results, stack, scratch_folder(stack), originals))
    if options.plot:
        results.plot(options.plot)


if __name__ == "__main__":
    main()
