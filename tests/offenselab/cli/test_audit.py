import json

import pytest

import baselines
from offenselab.cli.main import main
from offenselab.data import load_task
from offenselab_lite import store
from offenselab_lite.linear.model import LinearPredictor

FILES = {
    "hatecheck/test_suite_cases.csv": [
        "case_id,test_case,label_gold,functionality,target_ident,case_templ",
        "1,Ban elves,hateful,derog_h,elves,Ban [IDENTITY_P]",
        "2,Nice day,non-hateful,object_nh,,Nice day",
    ],
    "olid/testset-levela.tsv": ["id\ttweet", "1\tone", "2\ttwo"],
    "abuseval/abuseval_offenseval_test.tsv": ["id\tabuse", "1\tEXP", "2\tNOTABU"],
    "davidson/labeled_data.csv": [
        "id,class,tweet",
        *(f"{n},{n % 3},@pal secret {n % 40}" for n in range(50)),
    ],
}


@pytest.fixture
def audit(tmp_path, capsys, monkeypatch):
    """Runs an audit on made-up files, and returns what it printed and its JSON."""
    monkeypatch.setattr("offenselab.console.show_messages", lambda: None)
    monkeypatch.delattr("offenselab.data.sources.download")
    for name, lines in FILES.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("\n".join(lines))

    def audit(*flags):
        output = tmp_path / "audit.json"
        main(
            [
                "audit",
                flags[0],
                f"--data_dir={tmp_path}",
                f"--output={output}",
                "--overwrite",
                *flags[1:],
            ]
        )
        return capsys.readouterr().out, json.loads(output.read_text())

    return audit


@pytest.fixture(scope="module")
def model_flag(tmp_path_factory):
    data, folder = load_task("demo"), tmp_path_factory.mktemp("run") / "model"
    model = baselines.train_linear(
        ((text, target) for _, text, target in data.train),
        algorithm="nb",
        features="counts",
        multi_label=False,
        class_weights=None,
        seed=0,
    )
    store.save(LinearPredictor(data.labels, model), folder, {})
    return f"--model_dir={folder}"


def test_repeats_show_posts_only_on_request(audit):
    printed, figures = audit("repeats", "--task=davidson")
    assert figures["exact"]["counts"]["all"]["repeats"] == 10
    assert "Note: Davidson's corpus has 50 posts here" in printed
    assert "secret" not in printed + str(figures)
    assert "secret" in audit("repeats", "--task=davidson", "--show_text")[0]


def test_words_and_terms(audit):
    printed, figures = audit("words", "--task=demo", "--min_count=5")
    assert figures["classes"]["neither"]["words"][0]["word"] in printed
    assert "Lower --min_count" in audit("words", "--task=demo", "--min_count=9999")[0]
    printed, _ = audit("terms", "--tasks=demo,davidson", "--terms=secret 7, elves")
    assert "davidson (train, dev, test): 2 of 50 posts (4.0%)" in printed


def test_probe(audit):
    printed, figures = audit("probe", "--tasks=demo,davidson", "--max_examples=20")
    assert figures["posts"]["demo"] == {"train": 20, "dev": 20, "test": 20}
    assert "guessing 50.0%" in " ".join(printed.split())


def test_audits_of_a_model(audit, model_flag):
    printed, figures = audit("hatecheck", model_flag, "--labels=offensive")
    assert figures["labels"] == ["offensive"]
    assert "Always hateful 2 50.0% 100.0% 100.0%" in " ".join(printed.split())
    printed, figures = audit("implicit", model_flag)
    assert "count as abusive: hateful, offensive" in printed
    assert figures["implicit"]["rate"] is None


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["repeats", "--task=hatecheck"], "Unknown task"),
        (["repeats", "--task=demo", "--output=."], "is a folder"),
        (["words", "--task=demo", "--splits=tarin"], "Did you mean 'train'"),
        (["words", "--task=demo", "--top=0"], "a whole number from 1"),
        (["terms", "--tasks=demo", "--terms=,"], "--terms is empty"),
        (["probe", "--tasks=demo"], "two or more"),
        (["hatecheck", "--model_dir=nowhere"], "holds no trained model"),
    ],
)
def test_mistakes_end_in_a_message(audit, capsys, flags, message):
    with pytest.raises(SystemExit) as stop:
        audit(*flags)
    assert stop.value.code
    assert message in capsys.readouterr().err
