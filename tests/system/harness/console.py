"""The admin port, as a program sees it and as a browser does."""

import http.client
import json
import os
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

from .ports import HOST, free_port, is_listening
from .waiting import DEADLINE_S, wait_for


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self):
        return json.loads(self.text)

    @property
    def refusal(self):
        return self.status, self.json()["code"]


def ask(port, method, path, body, headers, tls, **options):
    """Makes one request. In a header's name, _ stands for -. A header of None is left out."""
    kind = partial(http.client.HTTPSConnection, context=tls) if tls else http.client.HTTPConnection
    with closing(kind(HOST, port, **options)) as connection:
        sent = {name.replace("_", "-"): value for name, value in headers.items() if value is not None}
        connection.request(method, path, body, sent)
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read().decode())


class Console:
    """One visitor, with a cookie and a token of their own."""

    def __init__(self, port=None, tls=None):
        self.port = port or free_port()
        self.tls = tls
        self.url = f"{'https' if tls else 'http'}://{HOST}:{self.port}/"
        self.cookie = ""
        self.token = "none"

    def settings(self, **options):
        return {"listen": f"{HOST}:{self.port}", **options}

    def wait(self):
        wait_for(lambda: is_listening(self.port), "the admin port")
        return self

    def request(self, method, path, body=None, **headers):
        headers = {"Cookie": self.cookie, "Siding_Token": self.token, **headers}
        return ask(self.port, method, path, body, headers, self.tls, timeout=DEADLINE_S)

    def get(self, name, **fields):
        return self.request("GET", f"/api/{name}?{urlencode(fields)}")

    def post(self, question, /, **fields):
        return self.request("POST", f"/api/{question}", urlencode(fields))

    def log_in(self, name, password):
        answer = self.post("login", name=name, password=password)
        if answer.status == 200:
            self.cookie = answer.headers["Set-Cookie"].split(";")[0]
            self.token = answer.headers["Siding-Token"]
        return answer

    def metrics(self):
        """{'name{labels}': value}"""
        lines = self.request("GET", "/metrics").text.splitlines()
        return {
            name: float(value) for name, value in (each.rsplit(" ", 1) for each in lines if each[0] != "#")
        }


def new_clerk(db, level="operator", route="orders"):
    """Returns the name and the password of a login that has one route."""
    name, _ = db.new_login()
    db.execute("select siding.grant_route(%s, %s, %s)", route, name, level)
    return name, db.address.password


def _launch(playwright, **options):
    """Chromium, unless ./dev has chosen Firefox. The channel drives an ordinary one, by WebDriver BiDi."""
    if firefox := os.environ.get("SIDING_FIREFOX"):
        return playwright.firefox.launch(channel="moz-firefox", executable_path=firefox, **options)
    return playwright.chromium.launch(executable_path=os.environ.get("SIDING_CHROMIUM"), **options)


@contextmanager
def open_browser(**options):
    """A page of a headless browser. An uncaught error or a breach of the security policy fails at the end."""
    expect.set_options(timeout=DEADLINE_S * 1000)
    with sync_playwright() as playwright, TemporaryDirectory() as downloads:
        browser = _launch(playwright, downloads_path=downloads)
        context = browser.new_context(locale="en-GB", **options)
        context.set_default_timeout(DEADLINE_S * 1000)
        troubles = []
        context.on("weberror", lambda trouble: troubles.append(str(trouble.error)))
        context.on("console", lambda line: "Security Policy" in line.text and troubles.append(line.text))
        page = context.new_page()
        page.download_folder = Path(downloads)
        try:
            yield page
        finally:
            browser.close()
        # Firefox reports this breach beside the error that it throws, even if a test has caught that.
        troubles = [each for each in troubles if "blocked assigning to an injection sink" not in each]
        assert not troubles, troubles


def download(page, button):
    """Presses the button, and returns the name and the bytes of the file that the browser saves.

    Playwright hears of no such download from Firefox. It does from Chromium, and there renames the file.
    """
    names = {}
    page.on("download", lambda each: names.update({each.path().name: each.suggested_filename}))
    before = set(page.download_folder.iterdir())

    def finished():
        page.evaluate("0")  # lets Playwright pass on its events
        new = set(page.download_folder.iterdir()) - before
        is_whole = len(new) == 1 and not any(each.suffix in (".part", ".crdownload") for each in new)
        return is_whole and next(
            (each for each in new if (each.suffix or each.name in names) and each.stat().st_size), None
        )

    button.click()
    file = wait_for(finished, "the download")
    return names.get(file.name, file.name), file.read_bytes()


def log_in(page, url, name, password):
    page.goto(url)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Log out")).to_be_visible()
