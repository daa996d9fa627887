"""The page's server as a script uses it, and as a person does."""

import base64
import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.site.browser import Tab


class Refused(Exception):
    pass


class Client:
    def __init__(self, url):
        self.url, parts = url, urlsplit(url)
        assert parts.port, f"{url!r} is not the page's address"
        self.root, self.port, self.token = url.partition("#")[0], parts.port, parts.fragment
        self.headers = {"Content-Type": "application/json", "X-Coach-Token": self.token}

    def send(self, method, path, body=None, headers=None):
        """A header that is None is left out."""
        headers = {k: v for k, v in (self.headers | (headers or {})).items() if v is not None}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read().decode()

    def act(self, action, **body):
        status, _, text = self.send("POST", f"/api/{action}", json.dumps(body))
        if status != 200:
            raise Refused(text)
        return json.loads(text)

    @property
    def state(self):
        return self.act("wait", version=-1)

    def settled(self):
        state = self.state
        while state["isBusy"]:
            state = self.act("wait", version=state["version"])
        return state

    def move(self, text):
        return self.act("move", text=text, fen=self.state["game"]["fen"])

    def ask(self, question):
        return self.act("ask", question=question, fen=self.state["game"]["fen"])

    def answer(self, question):
        self.ask(question)
        exchange = self.settled()["chat"][-1]
        return exchange["answer"] or exchange["error"]

    def upload(self, content):
        content = content.encode() if isinstance(content, str) else content
        return self.act("upload", content=base64.b64encode(content).decode())

    def load(self, content, opponent=None):
        self.upload(content)
        return self.act("pick", number=0, side=None, opponent=opponent)

    def review(self, content, number=0, side="white"):
        self.upload(content)
        self.act("pick", number=number, side=side, opponent=0)
        return self.settled()


def sans(state):
    return [move["san"] for move in state["game"]["moves"]]


class Person(Tab):
    def visit(self, url):
        self.page.goto(url)
        self.page.wait_for_selector(".piece")
        return self

    def centre(self, square):
        box = self.page.locator(".board").bounding_box()
        x, y = "abcdefgh".index(square[0]), 8 - int(square[1])
        if self.data(".labels .file", "square")[0] == "a8":
            x, y = 7 - x, 7 - y
        return box["x"] + (x + 0.5) * box["width"] / 8, box["y"] + (y + 0.5) * box["width"] / 8

    def click(self, *squares):
        for square in squares:
            self.page.mouse.click(*self.centre(square))

    def drag(self, origin, target):
        mouse = self.page.mouse
        mouse.move(*self.centre(origin))
        mouse.down()
        mouse.move(*self.centre(target), steps=2)
        mouse.up()

    def enter(self, field, text):
        self.page.fill(field, text)
        self.page.press(field, "Enter")

    def paste(self, text):
        self.page.click("#open-pgn")
        self.page.fill("#pasted", text)
        self.page.click("#pgn .primary")
        self.page.wait_for_selector("#pgn", state="hidden")

    def stands_at(self, san):
        self.page.wait_for_selector(f".move[aria-current=true] .san:text-is('{san}')")

    def see(self, selector, text):
        self.page.locator(selector, has_text=text).first.wait_for()

    def moves(self, plies):
        """Return the moves, once there are so many."""
        self.page.locator(".san").nth(plies).wait_for(state="detached")
        if plies:
            self.page.locator(".san").nth(plies - 1).wait_for()
        return self.texts(".san")
