"""Saved sites: their facts file, and a loopback server for each."""

import json
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import guess_type
from pathlib import Path
from typing import TypedDict
from urllib.parse import unquote, urlsplit


class Fact(TypedDict):
    kind: str
    document: str
    any: list[str]


@dataclass(frozen=True)
class Site:
    host: str
    legal_name: str
    root: Path
    facts: list[Fact]
    absent: list[str]
    foreign: list[str]
    needs_script: bool

    def file(self, url: str) -> Path | None:
        """The file that a static host would send for this URL."""
        path = unquote(urlsplit(url).path).strip("/")
        candidates = [self.root / path, self.root / path / "index.html", self.root / f"{path}.html"]
        return next((file for file in candidates if file.is_file() and file.resolve().is_relative_to(self.root)), None)


def load(folder: Path, facts_file: Path) -> list[Site]:
    """Each site lies in FOLDER/OWNER/NAME, FOLDER/NAME or FOLDER/HOST."""
    sites = []
    for entry in json.loads(facts_file.read_text(encoding="utf-8-sig")):
        repo = entry.get("repo", entry["host"])
        places = [folder / name for name in (repo, repo.split("/")[-1], entry["host"])]
        place = next((place for place in places if place.is_dir()), None)
        if place is None:
            raise SystemExit(f"{entry['host']} is not saved: there is no folder {places[0]}")
        sites.append(
            Site(
                host=entry["host"],
                legal_name=entry["legalName"],
                root=(place / entry.get("root", "")).resolve(),
                facts=entry["facts"],
                absent=entry.get("absent", []),
                foreign=entry.get("foreign", []),
                needs_script=bool(entry.get("needsScript")),
            )
        )
    return sites


class QuietHandler(BaseHTTPRequestHandler):
    def reply(self, content_type: str, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not worth a line each."""


@contextmanager
def listening(handler: type[QuietHandler]) -> Iterator[str]:
    """Serves on loopback, and gives the origin."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def serving(site: Site) -> AbstractContextManager[str]:
    class Handler(QuietHandler):
        def do_GET(self) -> None:
            file, path = site.file(self.path), urlsplit(self.path).path
            if file is None:
                self.send_error(404)
            elif file.name == "index.html" and not path.endswith(("/", "/index", "index.html")):
                self.send_response(301)
                self.send_header("Location", f"{path}/")
                self.end_headers()
            else:
                self.reply(guess_type(file)[0] or "application/octet-stream", file.read_bytes())

    return listening(Handler)
