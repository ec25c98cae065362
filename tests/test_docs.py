"""The manual agrees with the tree."""

import re
import shlex
from pathlib import Path

import pytest

from offenselab.cli.main import main
from offenselab_lite import limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    for path in re.findall(r"`((?:offenselab\w*|baselines|\w+_tf)/[\w/.]+)`", text):
        assert (ROOT / path).exists()


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_table_of_limits_is_the_codes():
    table = (ROOT / "docs/files.md").read_text(encoding="utf-8").partition("## Limits")[2]
    in_code = [f"{value:,}" for name, value in vars(limits).items() if name.isupper()]
    assert re.findall(r"^\| ([\d,]+) \|", table, re.MULTILINE) == in_code


def test_the_readmes_example_is_what_the_command_prints(capsys):
    [(command, shown)] = re.findall(
        r"```\n\$ offenselab (score .*)\n([^`]*)```", PAGES[0].read_text("utf-8")
    )
    main([*shlex.split(command), "--format=table"])
    figure = r"\d\.\d\d"  # Processors round int8 products differently.
    printed = capsys.readouterr().out
    assert re.sub(figure, "", printed) == re.sub(figure, "", shown)
    now, then = (list(map(float, re.findall(figure, text))) for text in (printed, shown))
    assert now == pytest.approx(then, abs=0.03)
