"""The page, in a real browser, on a phone's width, by keyboard and with keys switched on."""

import json
import subprocess

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

pytestmark = pytest.mark.slow

POST = "😀 <img src=x onerror=alert(1)> it's you, stupid idiot"


def wait_for(browser, selector):
    def shown(_):
        return [
            each for each in browser.find_elements("css selector", selector) if each.is_displayed()
        ]

    return WebDriverWait(browser, 60).until(shown)


@pytest.fixture
def page(browser, server):
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.get(server.address)
    wait_for(browser, "#key")[0].send_keys("first", Keys.ENTER)
    WebDriverWait(browser, 60).until(
        lambda _: browser.switch_to.active_element.get_attribute("id") == "post"
    )
    return browser


def test_a_post_is_scored_explained_and_stays_text(page, server, model):
    page.execute_cdp_cmd("Input.insertText", {"text": POST})
    assert {mark.text for mark in wait_for(page, "mark")} == {
        word for word, _ in model.explain([POST])[0]
    }
    assert wait_for(page, "#words")[0].text == POST
    assert wait_for(page, "#decision")[0].text == model.predict([POST])[0]
    assert not page.find_elements("tag name", "img")
    assert page.execute_script("return document.documentElement.scrollWidth") <= 360
    asked = page.execute_script("return performance.getEntriesByType('resource').map(e => e.name)")
    assert all(address.startswith(server.address) for address in asked)

    command = f"API_KEY=first; {wait_for(page, '#call')[0].text} --silent --noproxy '*'"
    [result] = json.loads(subprocess.check_output(["sh", "-c", command]))["results"]
    assert list(result["scores"].values()) == pytest.approx(model.predict_proba([POST])[0])


def test_a_list_is_ranked(page, tmp_path):
    page.switch_to.active_element.send_keys(Keys.TAB)
    page.switch_to.active_element.send_keys("what a nice day\n\nyou stupid idiot", Keys.TAB)
    page.switch_to.active_element.send_keys(Keys.ENTER)
    assert [cell.text for cell in wait_for(page, ".post")] == [
        "you stupid idiot",
        "what a nice day",
    ]

    (tmp_path / "posts.txt").write_text("\ufeffone\r\ntwo\r\nthree\r\n", encoding="utf-8")
    page.find_element("id", "file").send_keys(str(tmp_path / "posts.txt"))
    wait_for(page, "#ranking tr:nth-child(3)")
    assert {cell.text for cell in wait_for(page, ".post")} == {"one", "two", "three"}


def test_the_reference_lists_every_route(browser, server):
    browser.get(f"{server.address}/docs")
    assert "POST /v1/classify" in [heading.text for heading in wait_for(browser, "h2")]
