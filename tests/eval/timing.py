#!/usr/bin/env python3
"""Measures a survey of an invented 40-page site: its time, CPU, tokens and memory, without a model and with a slow one.

Each page takes 200 ms, and the worker paces itself as it does for a real host.
"""

import argparse
import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from instance import running
from saved_sites import QuietHandler, listening

PAGE_SECONDS = 0.2
MODEL_SECONDS = 8
# Fewer than real tokenizers get from English, so the count errs high.
BYTES_PER_TOKEN = 3
PATHS = ["/", "/about", "/team", "/pricing", "/contact", "/legal", "/privacy", "/terms", "/customers", "/news"]
PATHS += [f"/services/area-{number}" for number in range(15)] + [f"/place-{number}" for number in range(15)]
WORDS = ["ledger", "forecast", "margin", "factory", "lender", "payroll", "stock", "review", "budget", "supplier"]


def page(path: str) -> str:
    """About 25 KB, most of it text."""
    choose = random.Random(path).choices
    menu = "".join(f"<li><a href='{link}'>{link}</a></li>" for link in PATHS)
    cards = "".join(
        f"<div><h3>{' '.join(choose(WORDS, k=3)).title()}</h3><p>Our {' '.join(choose(WORDS, k=20))}.</p>"
        f"<p>Each {' '.join(choose(WORDS, k=90))}.</p><p>£{100 + number} per month</p></div>"
        for number in range(25)
    )
    footer = "Northwind Advisory Ltd, company no. 01234567, 4 Wharf Street, Leeds LS2 7EQ"
    return f"<html lang=en><nav><ul>{menu}</ul></nav><h1>{path}</h1><h2>Services</h2>{cards}<footer>{footer}</footer>"


class SlowSite(QuietHandler):
    def do_GET(self) -> None:
        time.sleep(PAGE_SECONDS)
        if self.path in PATHS:
            self.reply("text/html; charset=utf-8", page(self.path).encode())
        else:
            self.send_error(404)


class SlowModel(QuietHandler):
    """It reads on whenever it may, and is charged for all the output that a call allows."""

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(MODEL_SECONDS)
        statement = {"text": "It works on the ledger and the forecast.", "passages": [1], "inference": True}
        answer = json.dumps({"read": [1], "searches": [], "statements": [statement]})
        limits = json.loads(request)
        output = limits.get("max_tokens") or limits["max_completion_tokens"]
        usage = {"prompt_tokens": len(request) // BYTES_PER_TOKEN, "completion_tokens": output}
        choice = {"index": 0, "message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
        self.reply("application/json", json.dumps({"choices": [choice], "usage": usage}).encode())


def megabytes(process: int) -> float:
    """The memory of a worker and of all that it started, with shared pages counted once."""
    with suppress(OSError, StopIteration):
        lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
        own = next(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024
        return own + sum(megabytes(child) for child in children(process))
    return 0


def cpu_seconds(process: int) -> float:
    """Of the process itself, and of those that it started and that have ended."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2].split()
    return sum(int(ticks) for ticks in fields[11:15]) / os.sysconf("SC_CLK_TCK")


def children(process: int) -> list[int]:
    return [
        int(child) for file in Path(f"/proc/{process}/task").glob("*/children") for child in file.read_text().split()
    ]


def measure(title: str, program: Path, variables: dict[str, str]) -> None:
    with running(program, variables) as instance, ThreadPoolExecutor() as pool:
        started = children(instance.gateway.pid)
        worker = next(child for child in started if "worker" in Path(f"/proc/{child}/comm").read_text())
        began, peak = time.monotonic(), 0.0
        survey = pool.submit(instance.run, "survey", "--name", "Northwind Advisory Ltd", "--website", "example.com")
        while not survey.done():
            peak = max(peak, megabytes(worker))
            time.sleep(0.05)
        seconds, run = time.monotonic() - began, json.loads(survey.result())
        cpu = cpu_seconds(worker)
    pages, tokens = run["progress"]["pagesRead"], sum(run["receipt"]["usage"].values())
    print(
        f"{title}: {run['status']}, {pages} pages, {seconds:.1f} s, {cpu:.2f} s of CPU, {tokens} tokens, {peak:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sasha", type=Path, default=Path("target/release/sasha"), help="default: %(default)s")
    program = parser.parse_args().sasha
    with listening(SlowSite) as site, listening(SlowModel) as model:
        paced = {"SASHA_WORKER_MIRRORS": f"example.com={site}", "SASHA_WORKER_PACE_MIRRORS": "true"}
        measure("No model", program, paced)
        measure("Slow model", program, paced | {"SASHA_MODEL": "stand-in", "SASHA_MODEL_URL": f"{model}/v1"})


if __name__ == "__main__":
    main()
