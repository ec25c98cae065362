import pytest

from offenselab.cli.main import main


@pytest.mark.parametrize(
    ("words", "posts"),
    [
        (["one", "--format=table", "two"], ["one", "two"]),
        (["--batch_size", "1", "one", "--format", "table", "two", "3"], ["one", "two", "3"]),
        (["--format=table", "--", "--one", "-two"], ["--one", "-two"]),
    ],
)
def test_posts_may_stand_on_both_sides_of_a_flag(words, posts, capsys):
    main(["score", *words])
    _, *rows = capsys.readouterr().out.splitlines()
    assert [row.split()[-1] for row in rows] == list(map(repr, posts))


@pytest.mark.parametrize(
    "words",
    [["score", "one", "--form=table"], ["audit", "repeats", "stray"], ["report", "a", "stray"]],
)
def test_what_has_no_place_is_still_refused(words, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(words)
    assert stopped.value.code == 2
    assert f"unrecognized arguments: {words[-1]}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("ensemble a b", "required: --output_dir"),
        ("ensemble a b --output_dir=c --dev_only --eval_tasks=demo", "not allowed with"),
        ("threshold a --recall=0.9 --base_rate=0.1 --base_rate_file=b", "not allowed with"),
        ("threshold a --recall=1", "above 0 and below 1"),
        ("threshold a --label=x", "Say what to aim at"),
        ("cascade a --tolerance=0", "above 0 and below 1"),
        ("compare a --t_test=svm", "Name two models"),
        ("search --vary=model=nb --output_dir=a --seeds=1,x", "as in 1,2,3"),
        ("review a.csv --top=0", "a whole number from 1"),
        ("diff a b --test_file=c --test_file=d", "takes one file"),
        ("audit repeats --train_file=a --dev_file=", "--dev_file is empty"),
        ("ensemble a b --output_dir=", "--output_dir is empty"),
        ("threshold a --recall=0.9 --base_rate_file=", "--base_rate_file is empty"),
        ("diff a b --test_file=", "--test_file is empty"),
    ],
)
def test_a_subcommands_options_are_checked_by_their_settings(command, cause, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(command.split())
    assert stopped.value.code == 2
    assert cause in capsys.readouterr().err


def test_an_empty_option_does_not_stand_for_the_current_folder(monkeypatch):
    commands = []
    monkeypatch.setattr("offenselab.operations.cascading.build_cascade", commands.append)
    main(["cascade", "run", "--output_dir=", "--data_dir="])
    assert [(each.output_dir, each.resources.data_dir) for each in commands] == [(None, None)]


def test_the_home_of_an_unknown_user_is_a_missing_folder(capsys):
    with pytest.raises(SystemExit) as stopped:
        main(["report", "~no-such-user/run"])
    assert stopped.value.code == 1
    assert "~no-such-user/run" in capsys.readouterr().err
