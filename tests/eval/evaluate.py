#!/usr/bin/env python3
"""Surveys saved sites with the real programs, from each name and website alone, and scores the documents.

It exits with 1 below 95% of the facts, or on any misquotation, guessed value or foreign value.
"""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path

from instance import Instance, running
from saved_sites import Site, load, serving
from scoring import Score, score

TARGET = 0.95


def survey(instance: Instance, site: Site, out: Path) -> Score:
    for old in out.glob("*.md"):
        old.unlink()
    done = instance.attempt("survey", "--name", site.legal_name, "--website", site.host, "--out", str(out))
    result = score(site, {file.stem: file.read_text() for file in out.glob("*.md") if not file.name.startswith("_")})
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
    sites = load(arguments.sites, arguments.facts)

    scores: list[tuple[Site, Score]] = []
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        origins = {site.host.removeprefix("www."): stack.enter_context(serving(site)) for site in sites}
        mirrors = ",".join(f"{host}={origin},www.{host}={origin}" for host, origin in origins.items())
        instance = stack.enter_context(running(arguments.sasha, {"SASHA_WORKER_MIRRORS": mirrors}))
        for site in sites:
            result = survey(instance, site, (arguments.out or scratch) / site.host)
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
