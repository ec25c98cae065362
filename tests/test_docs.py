"""The manual agrees with the tree, and its commands and examples work."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import dask.dataframe
import pandas as pd
import pytest

import offenselab
import offenselab_lite
from offenselab.cli.main import main
from offenselab.console import log
from offenselab.data import load_task
from offenselab.evaluation import audits
from offenselab_lite import limits
from offenselab_lite.text import PROFILES, clean
from results import tables
from results.manual import PAGES, REFERENCE, ROOT
from tests.serving import serving

README = (ROOT / "README.md").read_text("utf-8")
FORMATS = (ROOT / "docs/formats.md").read_text("utf-8")
README_COMMANDS = [
    shlex.split(line, comments=True)
    for block in re.findall(r"^```sh\n(.*?)^```$", README, re.DOTALL | re.MULTILINE)
    for line in block.splitlines()
]
PUBLIC = [
    *(getattr(offenselab, name) for name in offenselab.__all__ if not name.startswith("_")),
    offenselab_lite.load,
    load_task,
    clean,
    audits.find_repeats,
    audits.class_words,
    audits.count_terms,
]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def output_of(*command):
    return subprocess.check_output(command, cwd=ROOT, text=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text("utf-8")
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    folders = r"offenselab(?!_runtime)\w*|baselines|benchmarks|results|scripts|tests|docs|\w+_tf"
    for path in re.findall(rf"[`\s]((?:{folders})/[\w/.]*\w)", text):
        assert (ROOT / path).exists()


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in README] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_flag_that_is_named_exists(page):
    known = {"--quiet", "--source"}  # Of pip, and of ernie_tf.convert.
    for negatable, name in re.findall(r"`--(\[no\])?(\w+)[`=]", REFERENCE.read_text("utf-8")):
        known |= {f"--{name}", f"--no{name}"} if negatable else {f"--{name}"}
    assert set(re.findall(r"--[a-z]\w+", page.read_text("utf-8"))) <= known


@pytest.mark.slow
def test_the_reference_is_the_codes_and_needs_no_tensorflow():
    program = (
        "import sys; sys.modules['tensorflow'] = None; from results import reference; "
        "sys.stdout.buffer.write(reference.page().encode())"
    )
    stale = "Run python -m results.manual"
    assert output_of(sys.executable, "-c", program) == REFERENCE.read_text("utf-8"), stale


def test_the_table_of_limits_is_the_codes():
    in_code = [f"{value:,}" for name, value in vars(limits).items() if name.isupper()]
    assert re.findall(r"^\| ([\d,]+) \|", FORMATS, re.MULTILINE) == in_code


def test_each_profile_makes_what_its_row_shows():
    section = FORMATS.partition("## Preprocessing")[2].partition("\n## ")[0]
    shown = dict(re.findall(r"^\| `(\w+)` \|.*\| `(.+)` \|$", section, re.MULTILINE))
    assert shown == {profile: clean([shown["none"]], profile)[0] for profile in PROFILES}


def test_the_readmes_example_is_what_the_command_prints(capsys):
    [(command, shown)] = re.findall(r"```console\n\$ offenselab (.*)\n([^`]*)```", README)
    main([*shlex.split(command), "--format=table"])
    figure = r"\d\.\d\d"  # Processors round int8 products differently.
    printed = capsys.readouterr().out
    assert re.sub(figure, "", printed) == re.sub(figure, "", shown)
    now, then = (list(map(float, re.findall(figure, text))) for text in (printed, shown))
    assert now == pytest.approx(then, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("words", README_COMMANDS, ids=" ".join)
def test_the_readmes_commands_work(words, tmp_path, monkeypatch, capsys):
    """What would install or take hours is planned, and not carried out."""
    match words:
        case ["pip", "install", folder]:
            named = output_of(sys.executable, str(Path(folder, "setup.py")), "--name")
            assert named.split()[-1] == "offenselab"
        case ["make", target]:
            last_step = output_of("make", "--dry-run", "--silent", target).splitlines()[-1]
            assert re.match(r"\S+/bin/python (run_classifier.py|-m pytest) ", last_step)
        case ["python", "run_classifier.py", *flags]:
            planned = output_of(sys.executable, "run_classifier.py", *flags, "--dry_run")
            assert planned.startswith("runs/solid-albert_base")
        case ["offenselab", "serve"]:
            with serving(command=[sys.executable, "-m", *words], cwd=ROOT) as server:
                _, answer, _ = server.call("/v1/moderations", {"input": "you absolute clown"})
            assert answer["results"][0]["flagged"]
        case ["offenselab", "compare", folder]:
            (tmp_path / folder).mkdir()
            for run in tables.FOLDER.glob("solid-albert_base-t*[sd]"):
                shutil.copytree(run, tmp_path / folder / run.name)
            monkeypatch.chdir(tmp_path)
            main(words[1:])
            assert {"thesis", "tuned"} <= set(re.findall(r"\w+", capsys.readouterr().out))
        case _:
            pytest.fail("No test runs this command.")


@pytest.fixture(scope="module")
def example_names(tmp_path_factory, tiny_bert):
    """What the docstrings' examples take for granted."""
    demo, folder = load_task("demo"), tmp_path_factory.mktemp("runs")
    judged, dev = (
        pd.DataFrame(
            [(post.text, "keep" if post.target[-1] else "remove") for post in posts],
            columns=["body", "verdict"],
        )
        for posts in (demo.train, [*demo.dev, *demo.test])
    )
    dev.to_csv(folder / "dev.csv", index=False)
    run = offenselab.train(
        judged, dev_file=folder / "dev.csv", model="svm", output_dir=folder / "svm"
    )
    main(["threshold", str(run.folder), "--precision=0.7", "--recall=0.8"])
    ready, some = offenselab.load("moderation"), judged.body[:40]
    return {
        **{module.__name__: module for module in (offenselab, offenselab_lite, dask, pd)},
        "audits": audits,
        "encoder": tiny_bert,
        "load_task": load_task,
        "log": judged,
        "old_scores": pd.DataFrame({"text": some, "toxicity": ready.predict_proba(some)[:, 0]}),
        "model": ready,
        "with_policy": offenselab.load(f"{run.folder}-policy"),
    }


@pytest.mark.slow
@pytest.mark.parametrize("member", PUBLIC, ids=lambda member: member.__name__)
def test_each_public_name_has_an_example_that_holds(member, example_names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(log, "disabled", True)  # An earlier command has switched messages on.
    assert ">>> " in member.__doc__
    runner, report = doctest.DocTestRunner(verbose=False), []
    for examples in doctest.DocTestFinder().find(member, globs=example_names):
        runner.run(examples, out=report.append)
    assert runner.tries and not runner.failures, "".join(report)
