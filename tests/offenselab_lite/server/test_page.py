"""The pages, in a real browser, on a phone's width, by keyboard and with keys switched on."""

import contextlib
import csv
import json
import signal
import subprocess
import sys

import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import offenselab
from offenselab_lite.limits import MAX_BODY_BYTES, MAX_POST_CHARACTERS
from offenselab_lite.server.app import create_app
from offenselab_lite.server.service import Service
from offenselab_lite.server.settings import Settings
from tests.keyword_model import JAPANESE
from tests.serving import BAYES, serving

pytestmark = pytest.mark.slow

POST = "😀 <img src=x onerror=alert(1)> it's you, stupid idiot"
NICE, RUDE = "what a nice day", "you stupid idiot"
CELLS = ['He said "no", and left', "three\nshort\nlines", "", "a;b\tc", "<b>ü</b>"]
SERVE_KEYWORDS = """
import sys
from offenselab_lite.server import running, settings
from tests.keyword_model import keyword_model
running.serve(keyword_model, settings.Settings(port=int(sys.argv[-1].partition("=")[2])))
"""


def until(browser, condition):
    wait = WebDriverWait(browser, 60, 0.1, ignored_exceptions=[StaleElementReferenceException])
    return wait.until(lambda _: condition())


def shown(browser, selector):
    return [each for each in browser.find_elements("css selector", selector) if each.is_displayed()]


def wait_for(browser, selector):
    return until(browser, lambda: shown(browser, selector))


def text_of(browser, selector):
    return until(browser, lambda: browser.find_element("css selector", selector).text)


def fill(browser, selector, text):
    script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
    browser.execute_script(script, wait_for(browser, selector)[0], text)


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def ranked(browser):
    return [each.get_property("textContent") for each in wait_for(browser, ".post")]


def rank(browser, *posts):
    fill(browser, "#list", "\n".join(posts))
    browser.find_element("id", "rank").click()
    return ranked(browser)


def choose(browser, path):
    browser.find_element("id", "file").send_keys(str(path))


def run(command):
    line = f"export API_KEY=first\n{command} --silent --fail --noproxy '*'"
    return subprocess.check_output(["sh", "-c", line], text=True)


def visit(browser, address):
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.get(address)


@pytest.fixture
def locked(browser, server):
    visit(browser, server.address)
    yield browser
    browser.execute_script("sessionStorage.clear()")


@pytest.fixture
def page(locked):
    wait_for(locked, "#key")[0].send_keys("first", Keys.ENTER)
    until(locked, lambda: locked.switch_to.active_element.get_attribute("id") == "post")
    return locked


def test_a_post_is_scored_explained_and_stays_text(page, server, model):
    page.execute_cdp_cmd("Input.insertText", {"text": POST})
    marks = {mark.text: mark for mark in wait_for(page, "mark")}
    strongest_first = [word for word, _ in model.explain([POST])[0]]
    assert set(marks) == set(strongest_first)
    shades = [marks[word].value_of_css_property("background-color") for word in strongest_first]
    opacities = [float(shade.split()[-1].rstrip(")")) for shade in shades]
    assert opacities == sorted(set(opacities), reverse=True)
    assert model.predict([POST])[0] in text_of(page, "#caption")
    assert text_of(page, "#words") == POST
    assert text_of(page, "#decision") == model.predict([POST])[0]
    assert not page.find_elements("tag name", "img")
    assert page.execute_script("return document.documentElement.scrollWidth") <= 360
    asked = page.execute_script("return performance.getEntriesByType('resource').map(e => e.name)")
    assert all(address.startswith(server.address) for address in asked)

    assert "set the environment variable API_KEY" in text_of(page, "#call")
    [result] = json.loads(run(text_of(page, "#call")))["results"]
    assert list(result["scores"].values()) == pytest.approx(model.predict_proba([POST])[0])

    fill(page, "#post", NICE)
    assert text_of(page, "#decision") == model.harmless_label
    assert model.explain([NICE])[0]
    assert not shown(page, "mark")


def test_a_key_is_checked_freed_of_quotes_and_outlasts_a_reload(locked):
    for key, advice in ("fir’st", "the character ’"), ("third", "does not accept"):
        fill(locked, "#key", key)
        locked.find_element("id", "key").send_keys(Keys.ENTER)
        assert advice in text_of(locked, "#key-problem")
    fill(locked, "#key", " “first” ")
    locked.find_element("id", "key").send_keys(Keys.ENTER)
    name = text_of(locked, "#model")
    locked.refresh()
    assert text_of(locked, "#model") == name
    assert not shown(locked, "#key")


def test_the_page_outlasts_its_server_and_follows_the_next_model(browser):
    with contextlib.ExitStack() as servers:
        first = servers.enter_context(serving(BAYES))
        visit(browser, first.address)
        fill(browser, "#post", NICE)
        assert wait_for(browser, "#decision.passed")
        assert rank(browser, NICE, RUDE, "toxic", JAPANESE)[0] == RUDE
        first.process.terminate()
        first.process.wait()

        fill(browser, "#post", "a threat")
        assert not shown(browser, "#decision, #answer")
        assert "does not answer" in text_of(browser, "#problem")
        assert not shown(browser, "#decision, #answer")

        command = sys.executable, "-c", SERVE_KEYWORDS
        servers.enter_context(serving(f"--port={first.port}", command=command))
        assert text_of(browser, "#decision") == "remove: threat"
        assert text_of(browser, "#reasons") == "Decided by the policy."
        assert not shown(browser, "#problem")
        assert ranked(browser) == ["toxic", JAPANESE, NICE, RUDE]
        foreign = shown(browser, ".verdict")[1].text
        assert "review: unsupported_language" in foreign
        assert "Japanese, which the model does not read" in foreign


def test_the_page_names_the_rules_that_decided_and_follows_a_reload(browser, tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text('[deny]\noffensive = ["noob*"]\n[policy]\nreview = 0.9\nremove = 0.99')
    with serving(BAYES, f"--rules={rules}") as server:
        visit(browser, server.address)
        fill(browser, "#post", "nice day, n00bs")
        assert text_of(browser, "#decision") == "remove: offensive"
        assert "the denied word “noob*” (offensive)" in text_of(browser, "#reasons")
        assert "n00bs (denied)" in text_of(browser, "#caption")
        before = text_of(browser, "#model")

        rules.write_text('allow = ["n00bs"]')
        server.process.send_signal(signal.SIGHUP)
        until(browser, lambda: text_of(browser, "#model") != before)
        assert "the allowed phrase “n00bs”" in text_of(browser, "#reasons")


@pytest.mark.parametrize(
    ("name", "delimiter", "encoding"),
    [("a.csv", ",", "utf-8-sig"), ("a.csv", ";", "utf-8"), ("a.tsv", "\t", "utf-16")],
)
def test_a_table_gives_its_column_of_posts(page, tmp_path, name, delimiter, encoding):
    rows = [[number, f"user{number}", cell] for number, cell in enumerate([*CELLS, "'@sam"])]
    with (tmp_path / name).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([["id", "author", "body"], *rows])
    choose(page, tmp_path / name)
    assert sorted(ranked(page)) == sorted([*CELLS, "@sam"])
    assert text_of(page, "#column :checked") == "body"
    assert min(post.size["width"] for post in shown(page, ".post")) > 300

    page.find_element("id", "column").send_keys("author")
    assert sorted(ranked(page)) == [row[1] for row in rows]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeffone, two\r\n\r\nthree four\r\n"),
        ("a.csv", "text\none, two\nthree four"),
        ("a.csv", '1,"one, two"\n2,three four\n'),
        ("a.jsonl", '{"id": 1, "said": {"it": "one, two"}}\n{"said": {"it": "three four"}}'),
        ("a.json", '["one, two", "three four"]'),
    ],
)
def test_other_shapes_of_file_are_read(page, tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    choose(page, tmp_path / name)
    assert sorted(ranked(page)) == ["one, two", "three four"]


def test_a_fault_marks_its_line_or_stands_beside_the_button(page, tmp_path):
    posts = [NICE, "x" * (MAX_POST_CHARACTERS + 1), RUDE, "y" * MAX_BODY_BYTES]
    (tmp_path / "long.txt").write_text("\n".join(posts))
    choose(page, tmp_path / "long.txt")
    assert text_of(page, "#ranking li:last-child .post") == NICE
    assert text_of(page, "#progress") == "1 of 4 flagged, and 2 not scored."

    (tmp_path / "old.csv").write_bytes("text\ncafé".encode("cp1252"))
    choose(page, tmp_path / "old.csv")
    assert "UTF-8" in text_of(page, "#list-problem")
    assert not shown(page, ".post")
    [problem], [button] = shown(page, "#list-problem"), shown(page, "#rank")
    assert 0 < problem.location["y"] - button.location["y"] < 120


def test_marks_made_by_keyboard_train_a_model(page, tmp_path):
    downloads = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
    words = "cat dog fish bird tree road lamp door ship kite rain moon".split()  # noqa: SIM905
    posts = [f"{start} {word}" for word in words for start in (f'=1, "{RUDE}"', NICE)]
    press(page, Keys.TAB, posts[0], Keys.ENTER, posts[1], Keys.TAB, Keys.ENTER)
    assert sorted(ranked(page)) == posts[:2]
    press(page, Keys.TAB, Keys.TAB, "k", Keys.UP, "u", Keys.DOWN, "k")
    assert text_of(page, "#marked") == "1 to keep, 0 to remove"

    marks = {post: "remove" if RUDE in post else "keep" for post in rank(page, *posts)}
    assert [button.text for button in shown(page, "[aria-pressed=true]")] == ["Keep"]
    shown(page, "[value=keep]")[0].click()
    press(page, *(mark[0] for mark in marks.values()))
    page.find_element("id", "download").send_keys(Keys.ENTER)

    file = tmp_path / "marked.jsonl"
    until(page, file.exists)
    records = map(json.loads, file.read_text().splitlines())
    assert {record["text"]: record["label"] for record in records} == marks
    offenselab.train(file, model="svm", output_dir=tmp_path / "run")
    tuned = offenselab.load(tmp_path / "run")
    assert (tuned.harmless_label, tuned.predict([RUDE, NICE])) == ("keep", ["remove", "keep"])


def test_every_route_can_be_called_from_the_reference(page, server, model):
    page.get(f"{server.address}/docs")
    routes = {route.path for route in create_app(Service(model, Settings())).routes}
    paths = [heading.text.split()[1] for heading in wait_for(page, "#routes h2")]
    assert {"/", "/docs", *paths} == {path for path in routes if not path.endswith((".js", ".css"))}
    commands = [command.text for command in shown(page, ".command")]
    answers = dict(zip(paths, map(run, commands), strict=True))
    assert "summaryScore" in answers["/batch"]
    assert "TOXICITY (hateful + offensive)" in text_of(page, "#attributes")
    assert "requestedAttributes: {" in text_of(page, "#routes")
    assert page.execute_script("return document.documentElement.scrollWidth") <= 360
