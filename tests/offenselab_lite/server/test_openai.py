"""OpenAI's own client, with strict validation."""

import openai
import pytest


def connect(server, key="second"):
    return openai.OpenAI(
        base_url=f"{server.address}/v1",
        api_key=key,
        max_retries=0,
        http_client=openai.DefaultHttpxClient(trust_env=False),
        _strict_response_validation=True,
    )


def test_each_string_gets_the_librarys_score(server, model):
    posts = ["you stupid idiot", "what a nice day", ""]
    raw = connect(server).moderations.with_raw_response.create(
        input=posts, model="omni-moderation-latest"
    )
    results = raw.parse().results
    assert [r.category_scores.hate for r in results] == pytest.approx(
        model.predict_proba(posts)[:, 0]
    )
    assert [r.flagged for r in results] == [label != "neither" for label in model.predict(posts)]
    first = results[0]
    assert (first.category_scores.self_harm, first.category_applied_input_types.self_harm) == (
        0,
        [],
    )
    assert "self-harm" in raw.headers["X-Offenselab-Unscored"].split(", ")


def test_parts_get_one_result_and_an_image_is_refused(server):
    text = {"type": "text", "text": "hello"}
    assert len(connect(server).moderations.create(input=[text, text]).results) == 1
    with pytest.raises(openai.BadRequestError, match="no images") as caught:
        connect(server).moderations.create(
            input=[text, {"type": "image_url", "image_url": {"url": "data:,"}}]
        )
    assert caught.value.param == "input"


def test_a_wrong_key(server):
    with pytest.raises(openai.AuthenticationError):
        connect(server, "third").moderations.create(input="hello")
