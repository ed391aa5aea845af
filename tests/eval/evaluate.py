#!/usr/bin/env python3
"""Surveys saved sites with the real programs, from each name and website alone, and scores the documents.

It exits with 1 below 95% of the facts, or on any misquotation, guessed value or foreign value.
"""

import argparse
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from saved_sites import Site, load, serving
from scoring import Score, score

TARGET = 0.95
MEMBER = "owner@example.com"
SCOPES = ["knowledge:read", "knowledge:write", "skills:run-contained"]
# A model may be tried; every other variable of an installation stays out.
KEPT_VARIABLES = ("SASHA_MODEL", "SASHA_MODEL_KEY", "SASHA_MODEL_URL", "SASHA_POSTGRES_BIN")


class Instance:
    """A gateway with its own database and an offline worker."""

    def __init__(self, program: Path, folder: Path, mirrors: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self.program = program
        inherited = {key: value for key, value in os.environ.items() if "SASHA_" not in key or key in KEPT_VARIABLES}
        self.variables = inherited | {
            "SASHA_DATA_DIR": str(folder),
            "SASHA_URL": f"http://127.0.0.1:{self.port}",
            "SASHA_WORKER_MIRRORS": mirrors,
            "SASHA_WORKER_OFFLINE": "true",
            "SASHA_LOG": "error",
        }

    def run(self, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        command = [str(self.program), *arguments, "--json"]
        done = subprocess.run(command, env=self.variables, capture_output=True, text=True, check=False)
        if check and done.returncode != 0:
            raise SystemExit(done.stderr)
        return done

    @contextmanager
    def running(self, runs: int) -> Iterator[None]:
        command = [str(self.program), "serve", "--listen", f"127.0.0.1:{self.port}", "--worker"]
        with subprocess.Popen(command, env=self.variables, stdout=subprocess.DEVNULL) as gateway:
            try:
                while not self.listens():
                    if gateway.poll() is not None:
                        raise SystemExit("the gateway did not start")
                    time.sleep(0.2)
                self.admit(runs)
                yield
            finally:
                gateway.terminate()

    def listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def admit(self, runs: int) -> None:
        for key, value in [
            ("writing.home", "true"),
            ("research.enabled", "true"),
            ("research.instance_daily_runs", runs),
        ]:
            self.run("settings", "set", key, str(value))
        self.run("user", "add", MEMBER, "--role", "member")
        self.run("user", "set", MEMBER, "--research", "allow", "--daily-runs", str(runs), "--daily-tokens", "10000000")
        token = self.run("token", "create", MEMBER, *(f"--scope={scope}" for scope in SCOPES))
        self.variables["SASHA_TOKEN"] = json.loads(token.stdout)["token"]

    def survey(self, site: Site, out: Path) -> Score:
        for old in out.glob("*.md"):
            old.unlink()
        done = self.run("survey", "--name", site.legal_name, "--website", site.host, "--out", str(out), check=False)
        documents = {file.stem: file.read_text() for file in out.glob("*.md") if not file.name.startswith("_")}
        result = score(site, documents)
        if done.returncode != 0:
            result.faults.append(done.stderr.strip().splitlines()[-1])
        return result


def total(title: str, scores: list[Score]) -> float:
    facts, missed = sum(one.facts for one in scores), sum(len(one.missed) for one in scores)
    quotations, misquoted = sum(one.quotations for one in scores), sum(len(one.misquoted) for one in scores)
    share = 1 - missed / facts if facts else 1.0
    print(
        f"{title}: {facts - missed} of {facts} facts ({share:.1%}), "
        f"{quotations - misquoted} of {quotations} quotations on their page, "
        f"{sum(len(one.faults) for one in scores)} faults"
    )
    return share


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, help="the folder of saved sites")
    parser.add_argument("facts", type=Path, help="the facts file; docs/research.md has its format")
    parser.add_argument("--out", type=Path, help="keep the documents here, in a folder for each site")
    parser.add_argument("--sasha", type=Path, default=Path("target/release/sasha"), help="default: %(default)s")
    arguments = parser.parse_args()
    if not arguments.sasha.is_file():
        parser.error(f"{arguments.sasha} is missing: run `cargo build --release`, or give --sasha")
    sites = load(arguments.sites, arguments.facts)

    scores: list[tuple[Site, Score]] = []
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # Run as root, the database is another user's, who must be able to reach its folder.
        scratch.chmod(0o755)
        origins = {site.host.removeprefix("www."): stack.enter_context(serving(site)) for site in sites}
        mirrors = ",".join(f"{host}={origin},www.{host}={origin}" for host, origin in origins.items())
        instance = Instance(arguments.sasha, scratch / "data", mirrors)
        stack.enter_context(instance.running(len(sites)))
        for site in sites:
            result = instance.survey(site, (arguments.out or scratch) / site.host)
            scores.append((site, result))
            total(site.host, [result])
            for label, lines in [("missed", result.missed), ("misquoted", result.misquoted), ("fault", result.faults)]:
                print("".join(f"  {label}: {line}\n" for line in lines), end="", flush=True)

    print()
    share = total("Sites with their text in HTML", [result for site, result in scores if not site.needs_script])
    total("Sites that need scripts", [result for site, result in scores if site.needs_script])
    return int(share < TARGET or any(result.misquoted or result.faults for _, result in scores))


if __name__ == "__main__":
    raise SystemExit(main())
