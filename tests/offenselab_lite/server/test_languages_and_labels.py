"""What each route says of a model with many languages, and with labels that are no abuse."""

import asyncio

import pytest

from offenselab_lite.model import Model
from offenselab_lite.server.refusals import Refusal
from offenselab_lite.server.routes import OPERATIONS
from offenselab_lite.server.service import Service
from offenselab_lite.server.settings import Settings
from tests.keyword_model import JAPANESE, LANGUAGES, Keywords, keyword_model

SPANISH = "Hoy hace muy buen tiempo en la playa"


@pytest.fixture(scope="module")
def call():
    return caller(keyword_model())


def caller(model):
    service = Service(model, Settings())

    def answer(route, **body):
        [operation] = [each for each in OPERATIONS if each.path.endswith(route)]
        request = operation.request and operation.request.model_validate(body)
        answered = asyncio.run(operation.handle(service, request)).body
        operation.response.model_validate(answered)
        return answered

    return answer


def analyze(call, text, attribute="TOXICITY", **fields):
    return call(":analyze", comment={"text": text}, requestedAttributes={attribute: {}}, **fields)


def test_our_route_marks_another_language(call):
    known, foreign = call("/classify", posts=[SPANISH, JAPANESE])["results"]
    assert (known["flagged"], known["outcome"], known["labels"]) == (False, "keep", ())
    assert (foreign["flagged"], foreign["outcome"]) == (True, "review")
    assert (known.get("unsupported_language"), foreign["unsupported_language"]) == (None, "ja")
    assert list(call("/model")["languages"]) == LANGUAGES


def test_openais_route_marks_another_language(call):
    known, foreign = call("/moderations", input=[SPANISH, JAPANESE])["results"]
    assert (known["flagged"], foreign["flagged"]) == (False, True)
    assert (known.get("unsupported_language"), foreign["unsupported_language"]) == (None, "ja")


def test_perspectives_route_refuses_only_another_language(call):
    assert analyze(call, SPANISH)["detectedLanguages"] == ["es"]
    assert analyze(call, "ok", languages=["hi-Latn", "pt-BR"])["attributeScores"]
    with pytest.raises(Refusal, match="does not support request languages: ja"):
        analyze(call, JAPANESE)


def test_an_allowed_phrase_is_in_no_language_on_any_route():
    call = caller(Model(Keywords(), {"languages": LANGUAGES, "rules": 'allow = ["ありがとう"]'}))
    assert not call("/classify", posts=["ありがとう"])["results"][0]["flagged"]
    assert not call("/moderations", input="ありがとう")["results"][0]["flagged"]
    assert analyze(call, "ありがとう")["attributeScores"]


def test_a_model_that_names_no_languages_still_reports_the_comments():
    answer = analyze(caller(Model(Keywords())), JAPANESE)
    assert answer["detectedLanguages"] == ["ja"]
    assert answer["attributeScores"]


def test_spam_is_an_attribute_and_no_category(call):
    score = analyze(call, "spam", "SPAM")["attributeScores"]["SPAM"]["summaryScore"]
    assert score["value"] == 0.95
    [result] = call("/moderations", input="spam")["results"]
    assert not result["flagged"]


def test_self_harm_is_neither_violence_nor_harassment(call):
    [result] = call("/moderations", input="self_harm")["results"]
    given = {name for name, is_given in result["categories"].items() if is_given}
    assert result["flagged"]
    assert given == {"self-harm", "self-harm/intent"}
    assert {name for name, score in result["category_scores"].items() if score > 0.5} == given
