"""A client for a route whose source is `http`."""

from .console import ask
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
        headers = {"Authorization": "Bearer t0ken", **headers}
        answer = ask(self.port, method, path, getattr(body, "body", body), headers, tls)
        return answer.status, answer.json() if answer.text.startswith("{") else None, answer.headers

    def status(self, *arguments, **options):
        return self.post(*arguments, **options)[0]
