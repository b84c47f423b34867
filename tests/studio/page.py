"""A stand-in for the browser, which speaks to a session directly."""

import queue

from lifeplane.view.studio.messages import Message, pack
from lifeplane.view.studio.session import Session


class Page:
    def __init__(self, pattern, autosave=None):
        self.session = Session(pattern, upload_limit=1 << 20, autosave=autosave)
        self.inbox = {"frame": queue.Queue(), "reply": queue.Queue()}
        self.feed = self.session.connect(self.deliver)
        self.seen = self.asked = 0

    def deliver(self, data):
        message = Message.unpack(data)
        self.inbox[message.fields["type"]].put(message)

    def send(self, do, /, payload=b"", **fields):
        self.asked += 1
        self.session.receive(self.feed, pack({"do": do, "id": self.asked, **fields}, payload))

    def ask(self, do, /, payload=b"", **fields):
        self.send(do, payload, **fields)
        return self.inbox["reply"].get(timeout=60)

    def do(self, do, /, payload=b"", **fields):
        reply = self.ask(do, payload, **fields)
        assert "error" not in reply.fields, reply.fields["error"]
        return reply

    def refuses(self, do, /, payload=b"", **fields):
        before = self.session.pattern
        error = self.ask(do, payload, **fields).fields["error"]
        assert self.session.pattern is before
        assert "unexpected" not in error
        return error

    def paste(self, text, x=0, y=0):
        return self.do("paste", text.encode(), source="text", x=x, y=y).fields

    def look(self, **view):
        whole = {"x": -8, "y": -8, "width": 16, "height": 16, "zoom": 0, "theme": "light"}
        self.session.receive(self.feed, pack({"do": "look", "seen": self.seen} | whole | view))

    def frame(self, until=lambda status: True, **view):
        while True:
            self.look(**view)
            frame = self.inbox["frame"].get(timeout=60)
            self.seen = frame.fields["number"]
            if frame.fields["done"] == self.asked and until(frame.fields["status"]):
                return frame

    def kept(self):
        return self.ask_question("kept")["boards"]

    def ask_question(self, name):
        """A question is answered out of turn, and no frame tells of it."""
        fields = self.do(name).fields
        self.asked -= 1
        return fields

    def status(self, until=lambda status: not status["busy"], **view):
        self.feed.refresh()
        return self.frame(until, **view).fields["status"]

    def run_to(self, generation):
        self.do("go_to", text=str(generation))
        self.frame(lambda status: status["generation"] == str(generation))

    def cells(self):
        return set(map(tuple, self.session.pattern.cells().tolist()))
