#!/usr/bin/env python3
"""Imports a folder of Markdown into a new instance, checks the round trip, and measures how well search ranks it.

Queries come from the files: titles that one file alone has, and runs of four words that one file alone holds. They are
sent without quotes. Exits non-zero unless the round trip is exact and each kind reaches the target.
"""

import argparse
import collections
import contextlib
import dataclasses
import http.client
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TARGET = 0.9
QUERIES = 500
PHRASE = re.compile(r"(?<!\S)(?:[^\W\d_]{1,20} ){3}[^\W\d_]{1,20}(?!\S)")
TITLE = re.compile(r"\A(?:---\n(?:.+\n)*?title:|(?:---\n(?:.*\n)*?---\n)?\s*#) +(.+)")


@dataclasses.dataclass
class Instance:
    program: str
    environment: dict[str, str]
    address: str = ""
    token: str = ""
    home: str = ""

    def run(self, *arguments: str) -> Any:
        return json.loads(subprocess.check_output([self.program, "--json", *arguments], env=self.environment))

    def first_three(self, query: str) -> list[str]:
        call = {"name": "searchDocs", "arguments": {"query": query, "limit": 3}}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        with contextlib.closing(http.client.HTTPConnection(self.address)) as connection:
            connection.request("POST", "/mcp", body, headers)
            result = json.load(connection.getresponse())["result"]
        hits = [] if result.get("isError") else json.loads(result["content"][0]["text"])["results"]
        return [hit["path"] for hit in hits]


@contextlib.contextmanager
def new_instance(program: str, data: Path) -> Iterator[Instance]:
    environment = {name: value for name, value in os.environ.items() if name != "SASHA_DATABASE_URL"}
    sasha = Instance(program, environment | {"SASHA_DATA_DIR": str(data)})
    serve = [program, "serve", "--json", "--no-worker", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(serve, env=sasha.environment, stdout=subprocess.PIPE) as gateway:
        try:
            assert gateway.stdout
            sasha.address = json.loads(gateway.stdout.readline())["listen"]
            sasha.home = sasha.run("user", "add", "reader@example.com", "--role", "member")["home"]
            sasha.token = sasha.run("token", "create", "reader@example.com")["token"]
            yield sasha
        finally:
            gateway.terminate()


def files_in(folder: Path) -> dict[str, Path]:
    """By their paths as Sasha stores them."""
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return {unicodedata.normalize("NFC", file.relative_to(folder).as_posix()): file for file in files}


def title_queries(texts: dict[str, str]) -> dict[str, str]:
    """A file with no title in its front matter or first heading is known by its name."""
    titles = {path: match[1] if (match := TITLE.match(text)) else Path(path).stem for path, text in texts.items()}
    titles = {path: title.strip("\"' ").lower() for path, title in titles.items()}
    uses = collections.Counter(titles.values())
    unique = [(path, title) for path, title in titles.items() if uses[title] == 1]
    return dict(random.sample(unique, min(QUERIES, len(unique))))


def phrase_queries(texts: dict[str, str]) -> dict[str, str]:
    folded = [" ".join(text.lower().split()) for text in texts.values()]
    queries = {}
    for path in random.sample(list(texts), len(texts)):
        phrases = PHRASE.findall(texts[path])
        phrase = random.choice(phrases).lower() if phrases else ""
        if sum(phrase in text for text in folded) == 1:
            queries[path] = phrase
        if len(queries) == QUERIES:
            break
    return queries


def reaches_target(sasha: Instance, kind: str, queries: dict[str, str]) -> bool:
    found = {path: sasha.first_three(query) for path, query in queries.items()}
    misses = [path for path in queries if path not in found[path]]
    for path in misses:
        print(f"  {queries[path]!r} should find {path}, and finds {found[path]}", file=sys.stderr)
    first, total = sum(paths[:1] == [path] for path, paths in found.items()), len(queries)
    print(f"{kind}: {total} queries; right document first in {first}, in the first three in {total - len(misses)}")
    return total > 0 and total - len(misses) >= TARGET * total


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sasha", default="sasha", help="the program (default: sasha on the PATH)")
    arguments = parser.parse_args()
    random.seed(1)
    with tempfile.TemporaryDirectory() as scratch, new_instance(arguments.sasha, Path(scratch, "data")) as sasha:
        imported = sasha.run("docs", "import", str(arguments.folder), "--project", sasha.home)
        sasha.run("docs", "export", f"{scratch}/out", "--project", sasha.home)
        originals, exported = files_in(arguments.folder), files_in(Path(scratch, "out"))
        exact = sum(file.read_bytes() == originals[path].read_bytes() for path, file in exported.items())
        print(f"round trip: {exact} of {imported['created']} files exact; {len(imported['skipped'])} skipped")

        texts = {path: file.read_text("utf-8-sig") for path, file in exported.items() if file.suffix == ".md"}
        titles = reaches_target(sasha, "titles", title_queries(texts))
        phrases = reaches_target(sasha, "rare phrases", phrase_queries(texts))
        return titles and phrases and exact == int(imported["created"])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
