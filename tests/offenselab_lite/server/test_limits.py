import json
import socket
import subprocess
import sys

import jsonschema
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis_jsonschema import from_schema

from offenselab_lite.server.routes import OPERATIONS, openapi_document
from tests.serving import BAYES, LITE, serving

API = openapi_document()
POSTS = [operation.path for operation in OPERATIONS if operation.request]
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.sampled_from(["posts", "input", "comment", "text"]), inner)
    ),
)


def schema_of(part):
    return part["content"]["application/json"]["schema"] | {"components": API["components"]}


@pytest.mark.parametrize("path", POSTS)
def test_no_request_gives_a_500_and_answers_fit_the_document(server, path):
    operation = API["paths"][path]["post"]
    scores = {"TOXICITY": {"summaryScore": {"value": 1}}}
    sound = {
        "comment": {"text": "hi"},
        "requestedAttributes": {"TOXICITY": {}},
        "attributeScores": scores,
    }
    fitting = from_schema(schema_of(operation["requestBody"]))

    @given(fitting | fitting.map(lambda body: body | sound) | ANY_JSON | st.binary())
    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    def check(body):
        status, answer, _ = server.call(f"{path}?key=first", b"null" if body is None else body)
        assert status in (200, 400)
        if status == 200:
            jsonschema.validate(answer, schema_of(operation["responses"]["200"]))

    check()


@given(
    st.lists(
        st.sampled_from(
            [
                b"--b",
                b"--",
                b"\n",
                b"\r\n\r\n",
                b"\xff",
                b"{",
                b"Content-ID: <\xe9>",
                b"POST /v1alpha1/comments:analyze?key=first HTTP/1.1",
            ]
        )
    )
)
def test_no_batch_gives_a_500(server, pieces):
    body = b"--b\n" + b"".join(pieces) + b"\n--b--"
    assert server.call("/batch", body, Content_Type="multipart/mixed; boundary=b")[0] in (200, 400)


def test_our_route_gives_decisions_and_offsets(server, model):
    post = "😀 well, you stupid idiot!"
    _, answer, _ = server.call(
        "/v1/classify", {"posts": [post], "explain": True}, Authorization="Bearer first"
    )
    [result] = answer["results"]
    assert (result["labels"], result["flagged"]) == (model.predict([post]), True)
    assert {post[w["start"] : w["end"]] for w in result["words"]} == {
        w for w, _ in model.explain([post])[0]
    }


@pytest.mark.parametrize(
    ("path", "own_key"),
    [("/v1/classify", "field"), ("/v1/moderations", "param"), (POSTS[2], "status")],
)
def test_a_limit_is_refused_in_the_callers_format(server, path, own_key):
    for body, headers, expected in (
        (b"[" * 10_000, {}, 400),
        (b"", {"Content_Length": "3000000"}, 413),
    ):
        status, answer, _ = server.call(f"{path}?key=first", body, **headers)
        assert (status, own_key in answer["error"]) == (expected, True)
    assert server.call(path, {})[0] in (401, 403)


@pytest.mark.parametrize(
    ("items", "cause"),
    [(["a"] * 1001, "at most 1000 items"), ([1] * 150_000, "over 10,000 parts")],
    ids=["posts", "numbers"],
)
def test_too_many_are_refused_by_name(server, items, cause):
    for path, key in (("/v1/classify", "posts"), ("/v1/moderations", "input")):
        assert cause in server.call(f"{path}?key=first", {key: items})[1]["error"]["message"]


def test_each_key_has_its_rate_and_nothing_is_logged():
    with serving(BAYES, "--rate_limit=0.01", keys="secret-a,secret-b") as server:
        answers = [
            server.call(f"/v1/classify?key=secret-{k}", {"posts": ["private"]}) for k in "aab"
        ]
        assert [status for status, _, _ in answers] == [200, 429, 200]
        assert 0 < int(answers[1][2]["Retry-After"]) <= 100
        metrics = server.call("/metrics")[1]
        assert 'offenselab_requests_total{route="/v1/classify",status="429"} 1.0' in metrics
        server.process.terminate()
        assert not [
            word for word in ("secret", "private") if word in server.process.stderr.read() + metrics
        ]


def test_a_slow_client_is_dropped_and_sigterm_finishes_what_was_taken():
    hasty = f"from offenselab_lite import limits; limits.SECONDS_TO_SEND = 2; {LITE[-1]}"
    body = json.dumps({"posts": ["hello"]}).encode()
    head = b"POST /v1/classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n" % len(body)
    with serving(BAYES, command=[sys.executable, "-c", hasty, "serve"]) as server:

        def sending(content):
            link = socket.create_connection(("127.0.0.1", server.port), 60)
            link.sendall(content)
            return link

        with sending(head) as no_headers, sending(head + b"\r\n{") as no_body:
            assert no_body.recv(100).startswith(b"HTTP/1.1 408")
            assert no_headers.recv(100) == b""
        with sending(head + b"Expect: 100-continue\r\n\r\n") as taken:
            assert taken.recv(100).startswith(b"HTTP/1.1 100")
            server.process.terminate()
            taken.sendall(body)
            assert taken.recv(100).startswith(b"HTTP/1.1 200")
        assert server.process.wait(60) == 0


def test_other_machines_need_keys(monkeypatch):
    monkeypatch.delenv("OFFENSELAB_API_KEYS", raising=False)
    done = subprocess.run(
        [*LITE, "serve", BAYES, "--host=0.0.0.0"], capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, "--allow_no_keys" in done.stderr) == (1, True)
