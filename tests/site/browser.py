"""A browser's page, as a reader of the site uses it."""

from urllib.parse import parse_qsl, urlencode


class Tab:
    def __init__(self, page, root):
        self.page, self.root = page, root
        self.complaints, self.requests = [], []
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, name="", **parameters):
        return self.load(f"{self.root}index.html#/{name}?{urlencode(parameters)}")

    def load(self, url):
        """Open an address afresh, as someone who was sent the link does."""
        self.page.goto("about:blank")
        self.page.goto(url)
        self.page.wait_for_selector("main[aria-busy=false]")
        return self

    def leave(self, action):
        """Do what leads to another page, and wait for that."""
        self.page.evaluate("document.querySelector('main').removeAttribute('aria-busy')")
        action()
        self.page.wait_for_selector("main[aria-busy=false]")

    def follow(self, selector):
        self.leave(self.page.locator(selector).first.click)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def text(self, selector):
        [text] = self.texts(selector)
        return text

    def data(self, selector, name):
        return self.page.locator(selector).evaluate_all(f"all => all.map(e => e.dataset.{name})")

    def pieces(self, within=".stage"):
        pieces = f"{within} .piece"
        return dict(zip(self.data(pieces, "square"), self.data(pieces, "piece"), strict=True))

    def shapes(self, kind):
        return sorted(self.data(f".stage .shape.{kind}", "shape"))

    @property
    def parameters(self):
        return dict(parse_qsl(self.page.evaluate("location.hash").partition("?")[2]))
