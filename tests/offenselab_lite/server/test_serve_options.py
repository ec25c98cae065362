"""What the options of `serve` come to. No server is started."""

import pytest

from offenselab_lite.cli.main import main


@pytest.fixture
def settings_of(monkeypatch):
    def parse(*flags):
        served = []
        monkeypatch.setattr("offenselab_lite.server.running.serve", lambda _, s: served.append(s))
        main(["serve", *flags])
        return served[0]

    return parse


@pytest.mark.parametrize("between", [",", " ", ", ", "\n"])
def test_spaces_separate_names_as_commas_do(between, settings_of):
    settings = settings_of(
        f"--neutral_attributes=flirtation{between}INCOHERENT",
        f"--allowed_hosts=moderation{between}mod.lan",
        f"--allowed_origins=https://a.example/{between}https://b.example",
    )
    assert settings.neutral_attributes == ("FLIRTATION", "INCOHERENT")
    assert settings.allowed_hosts == ("moderation", "mod.lan")
    assert settings.allowed_origins == ("https://a.example", "https://b.example")


def test_a_label_among_the_attributes_may_hold_a_space(settings_of):
    assert dict(settings_of("--attributes=INSULT=very rude").attributes) == {
        "INSULT": ("very rude",)
    }


def test_an_empty_host_is_this_machine_alone(settings_of):
    assert settings_of("--host=").host == "127.0.0.1"


@pytest.mark.parametrize("empty", ["--api_keys_file=", "--rules=", ""])
def test_an_unset_variable_never_drops_the_keys_the_rules_or_the_model(empty, settings_of, capsys):
    with pytest.raises(SystemExit, match="2"):
        settings_of(empty)
    assert "is empty" in capsys.readouterr().err
