from offenselab.data import load_task
from offenselab_lite.cli.main import main
from offenselab_lite.languages import main_language, warn_if_foreign

GERMAN = [
    "Das ist heute ein schöner Tag",
    "Ich habe keine Lust mehr darauf",
    "Wo ist denn der Bahnhof",
]


def test_the_language_of_most_posts_counts():
    english = [post.text for post in load_task("demo").dev]
    assert main_language(GERMAN) == "de"
    assert main_language(GERMAN + english) == "en"
    assert main_language(["lol u suck", "ok", "no way", "gg"] * 9) is None


def test_only_another_language_than_the_models_is_warned_of(warnings_logged):
    for learnt in ("de", None, "en"):
        warn_if_foreign(GERMAN, learnt)
    [warning] = warnings_logged
    assert "'de'" in warning


def test_the_score_command_warns_of_another_language(warnings_logged):
    main(["score", "--batch_size=1", *GERMAN])
    [warning] = warnings_logged
    assert "'de'" in warning
