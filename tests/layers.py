"""Checks each #include in src/ against the table of who uses what in docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src"


def read_table():
    """By folder, all that it may use: those in its row, and whatever they may."""
    allowed = {}
    rows = re.findall(r"^\| `(\w+)/` \|.*\|([a-z, ]*)\|$",
                      (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE)
    for folder, uses in rows:
        # A row can name only those above it, so no cycle can be written down.
        named = list(allowed) if uses.strip() == "all" else re.findall(r"\w+", uses)
        allowed[folder] = {folder}.union(*(allowed[other] for other in named))
    return allowed


def faults():
    allowed = read_table()
    for path in sorted(SOURCE.rglob("*.[ch]")):
        place, folder = path.relative_to(ROOT), path.relative_to(SOURCE).parts[0]
        if folder not in allowed:
            yield f"{place}: the table has no row for {folder}/"
            continue
        for header, other in re.findall(r'^#include "((\w+)/.*)"', path.read_text(), re.MULTILINE):
            if other not in allowed[folder]:
                yield f"{place}: {folder}/ may not use {header}"
            elif other != folder and "Private to this folder" in (SOURCE / header).read_text():
                yield f"{place}: {header} is private to its folder"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
