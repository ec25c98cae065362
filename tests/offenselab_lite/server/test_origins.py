"""Every request goes to 127.0.0.1. The foreign names are only headers."""

import pytest

from offenselab_lite.cli.main import main
from tests.serving import ATTRIBUTES, BAYES, serving

FORUM = "https://forum.example"
POSTS = {"posts": ["hello"]}
SUGGESTION = {
    "comment": {"text": "planted"},
    "attributeScores": {"TOXICITY": {"summaryScore": {"value": 1}}},
}
FOREIGN = [
    {"Host": "other.example"},
    {"Host": "other.example:8000", "Origin": "http://other.example:8000"},
    {"Host": "localhost.other.example"},
    {"Host": "127.0.0.1.other.example"},
    {"Host": "192.0.2.1"},
    {"Host": "["},
    {"Host": "other.example", "X_Forwarded_Host": "localhost"},
    {"Host": "other.example", "Origin": FORUM},
    {"Origin": "https://other.example"},
    {"Origin": "https://other.example", "Sec_Fetch_Site": "same-origin"},
    {"Origin": f"{FORUM}.other.example"},
    {"Origin": "http://forum.example"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "null"},
    {"Sec_Fetch_Site": "same-site"},
    {"Sec_Fetch_Site": "cross-site"},
    {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "iframe"},
]


@pytest.fixture(scope="module")
def stored_suggestions(tmp_path_factory):
    return tmp_path_factory.mktemp("origins") / "suggestions.jsonl"


@pytest.fixture(scope="module")
def keyless(stored_suggestions):
    flags = [
        "--allowed_hosts=Moderation:8000,bücher.example",
        "--allowed_origins=HTTPS://Forum.example:443/",
        "--public_url=https://proxy.example/moderation",
        f"--suggestions_file={stored_suggestions}",
    ]
    with serving(BAYES, ATTRIBUTES, *flags) as running:
        yield running


@pytest.fixture(scope="module")
def keyed(keyless):
    with serving(BAYES, f"--allowed_origins={FORUM},{keyless.address}", keys="k") as running:
        yield running


def preflight(server, origin):
    asked = {
        "Access_Control_Request_Method": "POST",
        "Access_Control_Request_Headers": "authorization,x-stainless-os",
        "Access_Control_Request_Private_Network": "true",
    }
    return server.call("/v1/classify", method="OPTIONS", Origin=origin, **asked)


@pytest.mark.parametrize("headers", FOREIGN, ids=str)
def test_without_keys_no_route_answers_a_foreign_page(keyless, stored_suggestions, headers):
    calls = {"/v1alpha1/comments:suggestscore": SUGGESTION, "/v1/classify": POSTS, "/batch": b""}
    for path, body in (calls | dict.fromkeys(["/", "/metrics", "/$discovery/rest"])).items():
        status, answer, sent = keyless.call(path, body, **headers)
        assert (status, "Access-Control-Allow-Origin" in sent) == (403, False)
        assert "--allowed_" in answer["error"]["message"]
    assert not stored_suggestions.exists() or not stored_suggestions.read_text()


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Host": "LOCALHOST:9000"},
        {"Host": "[::1]:8000", "Origin": "http://[::1]:8000", "Sec_Fetch_Site": "same-origin"},
        {"Host": "moderation"},
        {"Host": "xn--bcher-kva.example", "Origin": "https://xn--bcher-kva.example"},
        {"Host": "proxy.example"},
        {"Origin": "https://proxy.example", "Sec_Fetch_Site": "same-origin"},
        {"Origin": FORUM, "Sec_Fetch_Site": "cross-site"},
    ],
    ids=str,
)
def test_its_own_and_the_named_hosts_and_pages_are_answered(keyless, headers):
    assert keyless.call("/v1/classify", POSTS, **headers)[0] == 200


def test_a_link_opens_the_page_but_a_form_posts_nothing(keyless):
    link = {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "document"}
    assert keyless.call("/docs", **link)[0] == 200
    assert keyless.call("/v1/classify", POSTS, **link)[0] == 403


@pytest.mark.slow
def test_a_server_for_other_machines_answers_to_any_address_but_not_to_any_name():
    with serving(BAYES, "--allow_no_keys") as server:
        hosts = ["192.0.2.1:8000", "[2001:db8::1]", "other.example"]
        assert [server.call("/readyz", Host=host)[0] for host in hosts] == [200, 200, 403]


def test_with_keys_any_host_and_proxy_will_do(keyed):
    for headers in FOREIGN:
        assert keyed.call("/v1/classify?key=k", POSTS, **headers)[0] == 200


@pytest.mark.parametrize("kind", ["keyless", "keyed"])
def test_only_named_origins_get_cors(request, kind):
    server = request.getfixturevalue(kind)
    status, _, sent = preflight(server, FORUM)
    assert (status, sent["Access-Control-Allow-Origin"]) == (200, FORUM)
    assert sent["Access-Control-Allow-Headers"] == "authorization,x-stainless-os"
    status, answer, sent = preflight(server, "https://other.example")
    assert (status, sent["Access-Control-Allow-Origin"]) == (403, None)
    assert "--allowed_origins" in answer["error"]["message"]


def test_a_browser_reads_answers_and_errors_only_from_a_server_that_names_its_page(
    browser, keyless, keyed
):
    call = """
        const [address, key, done] = arguments;
        const headers = key ? {Authorization: `Bearer ${key}`} : {};
        fetch(`${address}/v1/classify`, {method: "POST", headers, body: '{"posts": ["hi"]}'})
            .then(response => done(response.status), () => done("blocked"));
    """
    browser.get(f"{keyless.address}/metrics")  # A page with no content security policy.
    statuses = [browser.execute_async_script(call, keyed.address, key) for key in ("k", "wrong")]
    assert statuses == [200, 401]
    browser.get(f"{keyed.address}/metrics")
    assert browser.execute_async_script(call, keyless.address, "") == "blocked"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--allowed_origins=forum.example", "with its scheme"),
        ("--allowed_origins=null", "with its scheme"),
        ("--allowed_origins=https://*.example", "in full"),
        ("--allowed_origins=https://forum.example:port", "in full"),
        ("--allowed_origins=*", "every site"),
        ("--allowed_hosts=*", "in full"),
        ("--public_url=http://[", "must start with"),
    ],
)
def test_a_name_that_would_match_nothing_or_everything_is_refused(flag, cause, monkeypatch, capsys):
    monkeypatch.delenv("OFFENSELAB_API_KEYS", raising=False)
    with pytest.raises(SystemExit):
        main(["serve", "no such model", flag, "--port=0"])
    assert cause in capsys.readouterr().err
