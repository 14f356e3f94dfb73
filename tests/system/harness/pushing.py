"""A client for a route whose source is `http`."""

import http.client
import json

from .ports import HOST, free_port
from .siding import route


class Door:
    def __init__(self):
        self.port = free_port()

    def route(self, target, name="orders", source=None, **options):
        http = {
            "listen": f"{HOST}:{self.port}",
            "path": f"/{name}",
            "token": ["old", "t0ken"],
            **(source or {}),
        }
        http = {key: value for key, value in http.items() if value is not None}
        return route({"http": http}, target, name, **{"group_by": "json:/customer", **options})

    def post(self, body, path="/orders", method="POST", tls=None, **headers):
        """Returns the status, the answer's JSON if it has any, and its headers."""
        headers = {"Authorization": "Bearer t0ken", **{k.replace("_", "-"): v for k, v in headers.items()}}
        connection = (
            http.client.HTTPSConnection(HOST, self.port, context=tls)
            if tls
            else http.client.HTTPConnection(HOST, self.port)
        )
        try:
            connection.request(method, path, getattr(body, "body", body), headers)
            answer = connection.getresponse()
            text = answer.read()
            return answer.status, json.loads(text) if text.startswith(b"{") else None, answer.headers
        finally:
            connection.close()

    def status(self, *arguments, **options):
        return self.post(*arguments, **options)[0]
