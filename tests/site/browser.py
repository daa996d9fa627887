"""A browser's page, as a reader of the site uses it."""

from urllib.parse import parse_qsl, urlencode

READY = "part => document.querySelector(`${part}[aria-busy=false]`) !== null"


class Tab:
    def __init__(self, page, root):
        self.page, self.root = page, root
        self.complaints, self.requests = [], []
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, name="", **parameters):
        """Go to a page. Only the first that a test opens is loaded afresh, which takes longer."""
        url = f"{self.root}index.html#/{name}?{urlencode(parameters)}"
        if not self.requests or url == self.page.url:
            return self.load(url)
        self.leave(lambda: self.page.evaluate("url => location.assign(url)", url))
        return self

    def load(self, url):
        """Open an address afresh, as someone who was sent the link does."""
        if self.page.url.startswith(url.partition("#")[0]):
            # Without its state, the site does not know the visit or how far it was scrolled.
            self.page.evaluate("url => history.replaceState(null, '', url)", url)
            self.page.reload()
        else:
            self.page.goto(url)
        self.page.wait_for_function(READY, arg="main")
        return self

    def reload(self):
        return self.load(self.page.evaluate("location.href"))

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})
        return self

    def choose(self, **filters):
        """Set a list's menus and fields, and return its count once it has been drawn."""
        for name, value in filters.items():
            field = self.page.locator(f".filters [name={name}]")
            field.fill(value) if name == "q" else field.select_option(value)
        self.page.wait_for_function(READY, arg=".card")
        return self.text("[role=status]")

    def copy(self, name):
        """Press one of the buttons that copy, and return what is then on the clipboard."""
        self.page.evaluate("navigator.clipboard.writeText('')")
        self.page.click(f"[aria-label='Copy {name}']")
        self.page.wait_for_selector(f"[aria-label='Copy {name}']:text-is('Copied')")
        return self.page.evaluate("navigator.clipboard.readText()")

    def box(self, selector):
        return self.page.locator(selector).first.evaluate("e => e.getBoundingClientRect().toJSON()")

    def is_in_sight(self, selector):
        """Whether nothing covers an element, and it is scrolled into the window."""
        script = """e => {
            const { left, top, width, height } = e.getClientRects()[0];
            return e.contains(document.elementFromPoint(left + width / 2, top + height / 2));
        }"""
        return self.page.locator(selector).last.evaluate(script)

    def loaded(self, kind):
        return [url for url in self.requests if f"/data/{kind}/" in url]

    def leave(self, action):
        """Do what leads to another page, and wait for that."""
        self.page.evaluate("document.querySelector('main').removeAttribute('aria-busy')")
        action()
        self.page.wait_for_function(READY, arg="main")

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
