"""A throwaway Sasha for a measurement: the real programs, a private database, and no way out but the mirrors."""

import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MEMBER = "owner@example.com"
SCOPES = ["knowledge:read", "knowledge:write", "skills:run-contained"]
SETTINGS = {"writing.home": "true", "research.enabled": "true", "research.instance_daily_runs": "10000"}
# A model may be tried; every other variable of an installation stays out.
KEPT_VARIABLES = ("SASHA_MODEL", "SASHA_MODEL_KEY", "SASHA_MODEL_URL", "SASHA_POSTGRES_BIN")


class Instance:
    def __init__(self, program: Path, folder: Path, variables: dict[str, str]) -> None:
        if not program.is_file():
            raise SystemExit(f"{program} is missing: run `cargo build --release`, or give --sasha")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self.program = program
        inherited = {key: value for key, value in os.environ.items() if "SASHA_" not in key or key in KEPT_VARIABLES}
        own = {"SASHA_DATA_DIR": str(folder), "SASHA_URL": f"http://127.0.0.1:{self.port}", "SASHA_LOG": "error"}
        self.variables = inherited | own | variables | {"SASHA_WORKER_OFFLINE": "true"}
        command = [str(program), "serve", "--listen", f"127.0.0.1:{self.port}", "--worker"]
        self.gateway = subprocess.Popen(command, env=self.variables, stdout=subprocess.DEVNULL)

    def attempt(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [str(self.program), *arguments, "--json"]
        return subprocess.run(command, env=self.variables, capture_output=True, text=True, check=False)

    def run(self, *arguments: str) -> str:
        done = self.attempt(*arguments)
        if done.returncode != 0:
            raise SystemExit(done.stderr)
        return done.stdout

    def listens(self) -> bool:
        if self.gateway.poll() is not None:
            raise SystemExit("the gateway did not start")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def admit_member(self) -> None:
        for key, value in SETTINGS.items():
            self.run("settings", "set", key, value)
        self.run("user", "add", MEMBER, "--role", "member")
        self.run("user", "set", MEMBER, "--research", "allow", "--daily-runs", "10000", "--daily-tokens", "10000000")
        token = self.run("token", "create", MEMBER, *(f"--scope={scope}" for scope in SCOPES))
        self.variables["SASHA_TOKEN"] = json.loads(token)["token"]


@contextmanager
def running(program: Path, variables: dict[str, str]) -> Iterator[Instance]:
    """A gateway with its own worker, ready for `sasha survey`."""
    with tempfile.TemporaryDirectory() as folder:
        # Run as root, the database is another user's, who must be able to reach its folder.
        Path(folder).chmod(0o755)
        instance = Instance(program, Path(folder, "data"), variables)
        try:
            while not instance.listens():
                time.sleep(0.2)
            instance.admit_member()
            yield instance
        finally:
            instance.gateway.terminate()
            instance.gateway.wait()
