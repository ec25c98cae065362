"""Google's own client, changed in nothing but the address."""

import json

import httplib2
import pytest
from googleapiclient import discovery, errors

from offenselab.data.own.labelled_file import read_labelled_file
from offenselab.settings.files import FileOptions

ANALYZE = "/v1alpha1/comments:analyze?key=first"


def connect(server, key="first"):
    address = f"{server.address}/$discovery/rest?version=v1alpha1"
    direct = httplib2.Http(proxy_info=None)
    return discovery.build(
        "commentanalyzer", "v1alpha1", direct, discoveryServiceUrl=address, developerKey=key
    )


def asking(text, **fields):
    return {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}} | fields


def toxicity(model, text):
    return model.predict_proba([text])[0, :2].sum()


def test_the_score_is_the_librarys(server, model):
    answer = (
        connect(server).comments().analyze(body=asking("lol u suck", clientToken="t")).execute()
    )
    score = {"value": pytest.approx(toxicity(model, "lol u suck")), "type": "PROBABILITY"}
    assert answer == {
        "attributeScores": {
            "TOXICITY": {
                "summaryScore": score,
                "spanScores": [{"begin": 0, "end": 10, "score": score}],
            }
        },
        "languages": ["en"],
        "detectedLanguages": ["en"],
        "clientToken": "t",
    }


def test_spans_are_sentences_in_utf16_units(server, model):
    sentences = ["Nice 😀 day. ", "You idiot!\n", "bye"]
    _, answer, _ = server.call(ANALYZE, asking("".join(sentences), span_annotations=True))
    spans = answer["attributeScores"]["TOXICITY"]["spanScores"]
    assert [(span["begin"], span["end"]) for span in spans] == [(0, 13), (13, 24), (24, 27)]
    assert [s["score"]["value"] for s in spans] == pytest.approx(
        [toxicity(model, s) for s in sentences]
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"requestedAttributes": {"TOXICITY": {"scoreThreshold": 0.999}}},
        {"requestedAttributes": {"SPAM": {}}, "dropUnsupportedAttributes": True},
        {"languages": ["de"], "dropUnsupportedAttributes": True},
    ],
)
def test_with_nothing_to_say_there_are_no_scores(server, fields):
    status, answer, _ = server.call(ANALYZE, asking("what a nice day", **fields))
    assert (status, list(answer)) == (200, ["languages", "detectedLanguages"])


@pytest.mark.parametrize(
    ("body", "error_type"),
    [
        (asking(""), "COMMENT_EMPTY"),
        (asking("é" * 10_241), "COMMENT_TOO_LONG"),
        (asking("hi", requestedAttributes={}), "NO_REQUESTED_ATTRIBUTES"),
        (asking("hi", requestedAttributes={"THREAT": {}}), "INVALID_REQUEST"),
        (asking("hi", requestedAttributes={"TOXICITY": {"scoreType": "RAW"}}), "INVALID_REQUEST"),
        (asking("hi", comment={"text": "hi", "type": "HTML"}), "INVALID_REQUEST"),
        (asking("hi", languages=["en-GB", "fr"]), "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),
        (
            asking("Ich habe heute überhaupt keine Lust darauf"),
            "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        ),
        (asking("Привет, мир"), "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),
    ],
)
def test_errors_are_perspectives(server, body, error_type):
    with pytest.raises(errors.HttpError) as caught:
        connect(server).comments().analyze(body=body).execute()
    error = json.loads(caught.value.content)["error"]
    assert (error["code"], error["status"]) == (400, "INVALID_ARGUMENT")
    assert error["details"][0]["errorType"] == error_type


@pytest.mark.parametrize(
    "text", ["lol u suck", "stfu noob ur trash lmao", "y0u 4r3 5tup1d 1d10t", "😀", "gg ez"]
)
def test_slang_is_not_another_language(server, text):
    assert server.call(ANALYZE, asking(text))[0] == 200


def test_keys_without_quotes_and_half_an_emoji_are_read(server):
    body = (
        rb'{comment: {text: "a: b \ud83d"}, requestedAttributes: {TOXICITY: {}}, sessionId: null}'
    )
    _, answer, _ = server.call(ANALYZE, body)
    assert answer["attributeScores"]["TOXICITY"]["spanScores"][0]["end"] == 6


def test_a_neutral_value_is_announced(server):
    _, answer, headers = server.call(ANALYZE, asking("hi", requestedAttributes={"FLIRTATION": {}}))
    assert answer["attributeScores"]["FLIRTATION"]["spanScores"][0]["score"]["value"] == 0
    assert headers["X-Offenselab-Unscored"] == "FLIRTATION"


def test_each_part_of_a_batch_has_its_own_fate(server, model):
    client, answers = connect(server), {}
    batch = client.new_batch_http_request(lambda id_, *outcome: answers.update({id_: outcome}))
    texts = ["you idiot", "a long and friendly post, with + and <signs> 😀. " * 20]
    for text in texts:  # As HELM does.
        batch.add(client.comments().analyze(body=asking(text)), request_id=text)
    batch.add(client.comments().analyze(body=asking("")), request_id="empty")
    batch.add(connect(server, "wrong").comments().analyze(body=asking("hi")), request_id="stranger")
    batch.execute()
    for text in texts:
        score = answers[text][0]["attributeScores"]["TOXICITY"]["summaryScore"]["value"]
        assert score == pytest.approx(toxicity(model, text))
    assert answers["empty"][1].reason == "Comment must be non-empty."
    assert answers["stranger"][1].reason.startswith("API key not valid")


@pytest.mark.parametrize(
    "headers",
    [
        {
            "X_Forwarded_Proto": "https",
            "X_Forwarded_Host": "mod.example, inner",
            "X_Forwarded_Prefix": "/p",
        },
        {"Forwarded": 'for=x;proto=https;host="mod.example"', "X_Forwarded_Prefix": "/p/"},
    ],
)
def test_discovery_names_the_proxy(server, headers):
    assert server.call("/$discovery/rest", **headers)[1]["rootUrl"] == "https://mod.example/p/"


def test_suggestions_can_be_trained_on(server, suggestions):
    for text, name, value in (
        ("=you fool\nreally", "INSULT", 1),
        ("fine", "TOXICITY", 0),
        ("unsure", "INSULT", 0),
    ):
        body = {
            "comment": {"text": text},
            "attributeScores": {name: {"summaryScore": {"value": value}}},
        }
        connect(server).comments().suggestscore(body=body).execute()
    file = read_labelled_file(suggestions, FileOptions())
    posts = {
        text: file.names[has.index(1)] for _, text, has in file.posts(range(len(file.has_text)))
    }
    assert {"=you fool\nreally": "flagged", "fine": "harmless"}.items() <= posts.items()
    assert "unsure" not in posts
