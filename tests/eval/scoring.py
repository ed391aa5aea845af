"""Scores one site's documents. It reads the saved pages with a parser of its own, so it shares no code with Sasha."""

import html
import json
import re
import subprocess
from dataclasses import dataclass, field
from functools import cache
from html.parser import HTMLParser
from pathlib import Path

from saved_sites import Site

MAX_WORDS = 1500
FOOTNOTE = re.compile(r'^\[\^([^\]]+)\]: "(.*)" <(\S+)> \(fetched \d{4}-\d\d-\d\d\)$', re.MULTILINE)
DEFINITION = re.compile(r"^\[\^[^\]]+\]:.*$", re.MULTILINE)
# For each kind of fact that a site may lack: its name under "Not found", and the row that would state it.
KINDS = {
    "company-number": ("company number", r"^\| [^|]*(company|business|regist\w+) number[^|]*\|"),
    "vat": ("vat", r"^\| [^|]*\b(vat|tax|gst)\b[^|]*\|"),
    "postcode": ("address", r"^\| (address|registered office) \|"),
    "founded": ("founding", r"^\| (founded|incorporated) \|"),
    "price": ("prices", r"^## prices"),
    "social": ("social media", r"^## accounts"),
}


@dataclass
class Score:
    facts: int = 0
    quotations: int = 0
    missed: list[str] = field(default_factory=list)
    misquoted: list[str] = field(default_factory=list)
    # Guessed or foreign values, and breaches of the documents' form.
    faults: list[str] = field(default_factory=list)


class VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.parts.append(data)


def unescaped(markdown: str) -> str:
    return re.sub(r"\\([^\w\s]|_)|`", lambda found: found[1] or "", markdown)


def squeezed(text: str) -> str:
    return re.sub(r"\s+", "", text)


@cache
def readings(file: Path) -> tuple[str, str]:
    """What a file shows, and its source with escapes undone, each without white space."""
    if file.suffix == ".pdf":
        text = subprocess.run(["pdftotext", "-raw", file, "-"], capture_output=True, text=True, check=True).stdout
        return squeezed(text), ""
    body = file.read_bytes()
    source = body.decode("utf-8", errors="replace")
    if "\ufffd" in source:
        source += body.decode("cp1252", errors="replace")
    parser = VisibleText()
    parser.feed(source)
    plain = re.sub(r'(\\u[0-9a-fA-F]{4}|\\["/nrt])+', lambda found: json.loads(f'"{found[0]}"'), source)
    return squeezed("".join(parser.parts)), squeezed(plain + html.unescape(source))


def is_on_page(quotation: str, file: Path) -> bool:
    shown, source = readings(file)
    structured = re.fullmatch(r"[\w:@-]+: (.*)", quotation)
    in_data = structured is not None and squeezed(structured[1]) in source + shown
    return in_data or squeezed(quotation) in shown


def score(site: Site, documents: dict[str, str]) -> Score:
    result = Score(facts=len(site.facts))
    bodies = {name: unescaped(DEFINITION.sub("", text)).lower() for name, text in documents.items()}
    for fact in site.facts:
        if not any(spelling.lower() in bodies.get(fact["document"], "") for spelling in fact["any"]):
            result.missed.append(f"{fact['kind']}: {fact['any'][0]}")
    for name, text in documents.items():
        footnotes = FOOTNOTE.findall(text)
        result.quotations += len(footnotes)
        for _, quotation, url in footnotes:
            file = site.file(url)
            if file is None or not is_on_page(unescaped(quotation), file):
                result.misquoted.append(f"{name}: {quotation} <{url}>")
        if set(re.findall(r"(?<!\\)\[\^([^\]]+)\]", bodies[name])) != {label for label, _, _ in footnotes}:
            result.faults.append(f"{name}: its footnotes and their marks do not match")
        if name != "citations" and len(text.split()) > MAX_WORDS:
            result.faults.append(f"{name}: {len(text.split())} words")
        result.faults += [f"{name}: foreign value {value}" for value in site.foreign if value.lower() in bodies[name]]
    stated = "\n".join(body.partition("## not found")[0] for body in bodies.values())
    missing = "\n".join(body.partition("## not found")[2] for body in bodies.values())
    for kind in site.absent:
        name, row = KINDS[kind]
        if re.search(row, stated, re.MULTILINE) or name not in missing:
            result.faults.append(f"{kind} is not on the site, and the documents do not say so")
    return result
