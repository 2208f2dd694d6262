"""The web page, in headless Chromium."""

import os

import pytest
from harness import PATIENCE_SECONDS, tool
from odd_table import CATEGORY, LABELS, NUMBER, write_odd_table
from web import answer, train_on_loans

webdriver = pytest.importorskip("selenium.webdriver", reason="needs python3-selenium")

QUIET = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
]


def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = str(tool("chromium"))
    # Chromium will not start as root with its sandbox.
    for flag in QUIET + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    service = webdriver.chrome.service.Service(str(tool("chromedriver")))
    browser = webdriver.Chrome(service=service, options=options)
    browser.implicitly_wait(PATIENCE_SECONDS)
    return browser


@pytest.fixture(scope="module")
def browser():
    with open_browser() as opened:
        yield opened


def find(browser, selector):
    return browser.find_element("css selector", selector)


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)"
    return browser.execute_script(script, selector)


def pick(browser, model):
    find(browser, f'#models option[value="{model}"]').click()
    find(browser, "main:not([hidden])")


def explain(browser, row):
    """Fills in the form, and returns the rule that the page shows."""
    for label in browser.find_elements("css selector", "#fields label"):
        value, field = row[label.get_attribute("title")], find(label, "input, select")
        if field.tag_name == "select":
            options = field.find_elements("css selector", "option")
            next(option for option in options if option.get_attribute("value") == value).click()
        else:
            field.clear()
            field.send_keys(str(value))
    find(browser, "#row button").click()
    return find(browser, "#rule").text


def test_a_row_entered_for_a_picked_model_shows_its_rule_and_path(browser, server, loans):
    train_on_loans(server, loans, "grade", "grade", "--max-leaves", 4)
    train_on_loans(server, loans, "risk", "defaulted", "--kind", "cart", "--max-leaves", 8)
    train_on_loans(server, loans, "card", "defaulted", "--kind", "scorecard", "--epochs", 5)
    browser.get(f"http://{server.http}/")
    row = {"age": 30, "income": "", "debt_ratio": 0.8, "region": "south", "offer": 1}
    for model in ["risk@1", "grade@1", "card@1"]:
        pick(browser, model)
        assert texts(browser, "#picture-heading") == ["Scorecard" if model == "card@1" else "Tree"]
        (served,) = answer(server, f"/v1/models/{model}/explain", {"rows": [row]})["explanations"]
        assert explain(browser, row) == served["rule"]["text"]
        assert f"= {served['prediction']} (" in find(browser, "#prediction").text
        for lit in ["#tree .leaf.lit", "#rules .lit"]:
            assert len(texts(browser, lit)) == 1
            assert find(browser, lit).get_attribute("data-rules") == served["rule"]["id"]
        assert len(texts(browser, "#chart .bar")) == len(served["contributions"]) > 0
        assert "held-out" in find(browser, "#report").text
    assert browser.get_log("browser") == []


def test_names_that_look_like_markup_stay_text(browser, start_server, tmp_path):
    server, table = start_server(), write_odd_table(tmp_path / "odd.csv")
    server.nsnt("train", "odd", table, "--target", "y", "--kind", "cart", "--max-leaves", 30)
    browser.get(f"http://{server.http}/")
    pick(browser, "odd@1")
    row = {NUMBER: 1, CATEGORY: LABELS[3], "and": 0, "2 - 1": 3, "signed up": "2023-05-01"}
    assert CATEGORY in explain(browser, row)
    assert f"{CATEGORY} = {LABELS[3]}" in texts(browser, "#chart td")
    for part in ["#tree", "#rules", "#fields"]:
        assert CATEGORY in texts(browser, part)[0]
    assert texts(browser, "body script, body img") == []
    assert browser.execute_script("return window.hit") is None


def test_a_guarded_server_asks_for_a_token(browser, start_server, tmp_path):
    (tmp_path / "tokens").write_text("read reader-0123456789abcdef\n")
    server = start_server("--tokens", tmp_path / "tokens")
    browser.get(f"http://{server.http}/")
    find(browser, "#login:not([hidden]) input").send_keys("reader-0123456789abcdef\n")
    assert "no models yet" in find(browser, "#empty:not([hidden])").text
