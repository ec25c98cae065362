"""The pages as headless Chromium shows them."""

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from offenselab.comparison.comparing import compare
from offenselab.data.tasks import TASKS
from offenselab.report.pages import write_comparison_page, write_run_page
from offenselab_lite.labels import LabelScheme

pytestmark = pytest.mark.slow


def visit(browser, page, *, width=1100, theme="light"):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    features = [{"name": "prefers-color-scheme", "value": theme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    browser.get_log("browser")
    browser.get(page.as_uri())
    assert browser.get_log("browser") == []  # Script errors and breaches of the policy show here.


def select(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def fits_the_screen(browser):
    return browser.execute_script(
        "const page = document.documentElement; return page.scrollWidth <= page.clientWidth"
    )


def test_the_widget_gives_the_values_of_the_thesis(browser, make_run):
    visit(browser, write_run_page(*make_run(tests=("solid",))))
    sliders = {each.accessible_name.split()[0]: each for each in select(browser, "[type=range]")}
    (result,) = select(browser, "output")
    assert {name: slider.get_property("value") for name, slider in sliders.items()} == {
        "P(Grp)": "0.3",
        "P(Hate|Grp)": "1",
        "P(Hate|Ind)": "0",
        "P(Correct|Hate)": "0.5",
        "P(Correct|Off)": "0.9",
    }
    assert result.text == "0.7141"

    sliders["P(Hate|Grp)"].send_keys(Keys.LEFT * 20)
    sliders["P(Hate|Ind)"].send_keys(Keys.RIGHT * 20)
    assert result.text == "0.6247"

    for slider in sliders.values():  # No post is left in one class: its F1 is 0, not 0 / 0.
        slider.send_keys(Keys.END)
    assert result.text == "0.5000"


@pytest.mark.parametrize(
    ("post", "shown"),
    [
        ("</blockquote><script>document.title = 'ran'</script><img src=x> &amp; {{ 1 }}", None),
        ("abc\u202edef\u2066\x00\ud83d", "abc⟨U+202E⟩def⟨U+2066⟩⟨U+0000⟩⟨U+D83D⟩"),
        ("שלום\n  two lines 👩‍👩‍👧", None),
        ("x" * 100_000, None),
        ("", None),
    ],
    ids=["markup", "controls", "scripts", "long", "empty"],
)
def test_a_post_is_folded_away_and_stays_text(browser, make_run, post, shown):
    labels = LabelScheme(("<img src=x>", '"><script>', "other"))
    folder, texts = make_run(labels=labels, ids=[f"<img>{number}" for number in range(6)])
    visit(browser, write_run_page(folder, {"demo": dict.fromkeys(texts["demo"], post)}), width=360)
    quote = select(browser, ".post")[0]
    assert not quote.is_displayed()
    assert "Content warning" in select(browser, ".warning")[0].text

    select(browser, ".mistakes summary")[0].click()

    assert quote.is_displayed()
    assert quote.get_property("textContent") == (shown or post)
    for box in quote, select(browser, ".mistakes ol")[0]:
        assert box.get_property("scrollHeight") == box.get_property("clientHeight")
    assert not select(browser, "script, img")
    assert fits_the_screen(browser)


def test_the_policy_stops_a_script_that_the_page_did_not_come_with(browser, make_run):
    visit(browser, write_run_page(*make_run()))
    browser.execute_script(
        "const script = document.createElement('script');"
        "script.textContent = 'document.title = 1'; document.body.append(script)"
    )
    assert browser.title.startswith("svm on demo")
    assert "Content Security Policy" in browser.get_log("browser")[0]["message"]


@pytest.mark.parametrize(("width", "theme"), [(1100, "light"), (360, "dark")])
def test_pages_fit_the_screen_and_follow_the_theme(browser, make_run, two_stages, width, theme):
    runs = [
        make_run("network", tests=("demo", "davidson"), stages=two_stages),
        make_run("multi_label", labels=TASKS["toxcom"].labels, tests=("toxcom",)),
    ]
    root = runs[0][0].parent
    pages = [write_run_page(*run) for run in runs]
    for page in [*pages, write_comparison_page(compare([root]), root / "comparison.html")]:
        visit(browser, page, width=width, theme=theme)
        assert fits_the_screen(browser)
        ground = select(browser, "body")[0].value_of_css_property("background-color")
        assert (int(ground.removeprefix("rgba(").split(",")[0]) < 128) == (theme == "dark")
        assert all(chart.accessible_name for chart in select(browser, ".plot > svg"))
