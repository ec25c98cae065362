"""Refreshes all that is generated in the README and docs/: python -m results.manual"""

from pathlib import Path

from results import reference, tables

ROOT = Path(__file__).parents[1]
PAGES = (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
REFERENCE = ROOT / "docs" / "reference.md"

if __name__ == "__main__":
    for page in PAGES:
        page.write_text(tables.filled(page.read_text("utf-8")), "utf-8")
    REFERENCE.write_text(reference.page(), "utf-8")
