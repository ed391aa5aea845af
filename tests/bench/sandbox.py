#!/usr/bin/env python3
"""Times a sandbox from its start to its exit, beside bubblewrap. Usage: sandbox.py PATH-TO-SASHA-WORKER"""

import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROUNDS = 300
LENGTH_BYTES = 4


def start_parser(worker: Path, folder: str) -> None:
    """Starts a parser as the supervisor does, waits until it is confined, and lets it go."""
    ours, theirs = socket.socketpair()
    with subprocess.Popen([worker, "confined", "parse"], stdin=theirs.fileno(), env={}, cwd=folder), ours:
        theirs.close()
        length = int.from_bytes(ours.recv(LENGTH_BYTES, socket.MSG_WAITALL), "big")
        verdict = json.loads(ours.recv(length, socket.MSG_WAITALL))
    if "Ok" not in verdict:
        sys.exit(f"the sandbox did not start: {verdict}")


def start_bubblewrap(worker: Path, *command: str) -> None:
    """Gives it the nearest to the same: no network, no environment, and only the files that it needs to run."""
    binds = [part for path in ("/usr", "/lib", "/lib64", str(worker)) for part in ("--ro-bind-try", path, path)]
    closed = ["bwrap", "--unshare-all", "--die-with-parent", "--clearenv"]
    subprocess.run([*closed, *binds, *command], check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    worker = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        sides: dict[str, Callable[[], None]] = {
            "Sasha": lambda: start_parser(worker, folder),
            "bubblewrap, the same program": lambda: start_bubblewrap(worker, str(worker), "--version"),
            "bubblewrap, `true`": lambda: start_bubblewrap(worker, "/usr/bin/true"),
        }
        times: dict[str, list[float]] = {name: [] for name in sides}
        for _ in range(ROUNDS):
            for name, start in sides.items():
                started = time.perf_counter()
                start()
                times[name].append((time.perf_counter() - started) * 1000)
    ours = statistics.median(times["Sasha"])
    print("| Sandbox | Median ms | Fastest ms | Median over Sasha's |\n|---|--:|--:|--:|")
    for name, samples in times.items():
        median = statistics.median(samples)
        print(f"| {name} | {median:.2f} | {min(samples):.2f} | {median / ours:.1f} |")


if __name__ == "__main__":
    main()
