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
