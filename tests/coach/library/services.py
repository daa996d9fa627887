"""Wikipedia's and Tavily's search, as routes of the loopback server."""

from aiohttp import web

from tests.support.server import Server


def page(title, extract, index=1):
    url = f"https://en.wikipedia.org/wiki/{title.replace(' ', '_')}"
    fields = {"pageid": 7 * index, "ns": 0, "title": title, "index": index}
    return fields | {"extract": extract, "contentmodel": "wikitext", "fullurl": url}


def pages(*found):
    return {"batchcomplete": True} | ({"query": {"pages": list(found)}} if found else {})


def results(*found):
    hits = [{"title": t, "url": u, "content": c, "score": 0.8} for t, u, c in found]
    return {"query": "q", "answer": None, "images": [], "results": hits, "response_time": 0.9}


class Services(Server):
    """Gives ``found`` in order, and the last from then on: JSON, or arguments of a response."""

    def __init__(self):
        super().__init__()
        self.found = [pages()]
        self.lookups = []
        self.app.router.add_get("/w/api.php", self._search)
        self.app.router.add_post("/search", self._search)

    async def _search(self, request):
        asked = await request.json() if request.method == "POST" else dict(request.query)
        self.lookups.append((asked, request.headers))
        turn = self.found[min(len(self.lookups), len(self.found)) - 1]
        if isinstance(turn, dict):
            return web.json_response(turn)
        status, text = turn
        headers = {"Retry-After": "0", "Location": f"{self.url}/search"}
        return web.Response(status=status, text=text, headers=headers)
