"""A chat system that receives notices by webhook."""

import json

from .waiting import wait_for


class Chat:
    def __init__(self, server):
        self.server = server

    def notify(self, **options):
        return {"webhook": {"url": self.server.url}, **options}

    def kinds(self):
        return [each.headers["siding-notice"] for each in self.server.accepted]

    def wait_for(self, kind):
        """The text of the first notice of that kind."""
        wait_for(lambda: kind in self.kinds(), lambda: f"a notice {kind!r}, but had {self.kinds()}")
        document = json.loads(self.server.accepted[self.kinds().index(kind)].body)
        assert list(document) == ["text"]
        return document["text"]
