from . import Arrival, Sink


class SqlSink(Sink):
    has_headers = False

    def __init__(self, fixture):
        self.peer = fixture("new_db")()
        self.peer.execute("""
            create table got (id bigint generated always as identity,
                              body bytea not null check (position('spoilt' in body) = 0))""")

    def target(self, **options):
        statement = "insert into got (body) values ($1)"
        return {"sql": {"url": self.peer.url, "statement": statement, "parameters": ["body"], **options}}

    def spoil(self, body):
        return body + b"spoilt"

    def arrivals(self):
        return [Arrival(body) for body in self.peer.column("select body from got order by id")]


SINK = SqlSink
