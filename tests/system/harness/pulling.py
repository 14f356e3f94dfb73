"""APIs for tests of `source.pull`."""

import json
import re
from urllib.parse import parse_qs, unquote, urlsplit

from .siding import route
from .target import Reply


def asked(request, name):
    return parse_qs(urlsplit(request.path).query).get(name, [None])[0]


def body(content, status=200, **headers):
    text = content if isinstance(content, str) else json.dumps(content)
    return Reply(status, text.encode(), {name.replace("_", "-"): value for name, value in headers.items()})


def _name_in(request):
    return re.search("/lists/([^/?]+)", request.path)[1]


class Services:
    """Many small APIs on one server, each with a route of its own, so that one process pulls them all."""

    def __init__(self, siding, api, target):
        self.siding, self.api, self.target, self.db = siding, api, target, siding.database
        self.routes, self.scripts = [], {}
        api.script = lambda request: self.scripts[_name_in(request)](request)

    def _add(self, name, query, script, retry, split="json:/items", **pull):
        self.scripts[name] = script
        source = {"pull": {"url": f"{self.api.url}/lists/{name}{query}", **pull}}
        self.routes.append(route(source, self.target, name, split=split, group_by="none", retry=retry))

    def add(self, name, query, pages, **options):
        """`pages` has a reply for each value of `at`, or a list of replies to give in turn."""

        def script(request):
            reply = pages[asked(request, "at") or ""]
            if isinstance(reply, list):
                return reply.pop(0) if len(reply) > 1 else reply[0]
            return reply

        self._add(name, query, script, {"attempts": 2, "backoff": "1ms"}, **options)

    def add_list(self, name, lists, answer, query="", **options):
        """`lists` is what the API has at each request, and the last one stays."""

        def script(request):
            return answer(unquote(request.path), lists[min(self.request_count(name), len(lists)) - 1])

        self._add(name, query, script, {"attempts": 1}, **options)

    def request_count(self, name):
        return sum(_name_in(each) == name for each in self.api.requests)

    def _taken(self, name):
        query = "select payload from siding.parked_messages where route = %s order by position"
        return self.db.column(query, name)

    def pull(self, expect=0):
        """Gives for each route all that it has taken so far, and its trouble if this pull failed."""
        summary = self.siding.install(*self.routes).command("pull", "--json", expect=expect).json()
        failed = {each["route"]: each["outcome"] == "failed" for each in summary}
        troubles = dict(self.db.rows("select route, last_error from siding.routes"))
        return {
            name: (" ".join(self._taken(name)), troubles[name] if failed[name] else None) for name in failed
        }

    def pull_lists(self):
        """Gives each route's records, or its trouble if it has one."""
        self.siding.install(*self.routes).command("pull", expect=None)
        troubles = self.db.rows("select route, last_error from siding.routes")
        return {name: trouble or "".join(self._taken(name)).replace('"', "") for name, trouble in troubles}
