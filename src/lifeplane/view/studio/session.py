"""One pattern, and the browsers that show it.

Commands run in order on one thread, so that a slow one, such as reading a large file, holds up
neither the frames, nor a cancel, nor the questions that a new page asks.
"""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from lifeplane.errors import LifeError
from lifeplane.pattern import Pattern
from lifeplane.runtime.interrupts import Progress
from lifeplane.view.player import Player, cause_of
from lifeplane.view.studio.autosave import Autosave
from lifeplane.view.studio.commands import Commands, Job
from lifeplane.view.studio.editor import Editor
from lifeplane.view.studio.frames import Feed, Shared
from lifeplane.view.studio.messages import Message, Reply, pack

_MAX_WAITING = 256
_RELOAD_SECONDS = 30  # Playing resumes for a browser that reconnects within this time.

_Outcome = TypeVar("_Outcome")


class Session:
    def __init__(
        self,
        pattern: Pattern,
        *,
        upload_limit: int,
        autosave: Autosave | None = None,
        engine: str = "auto",
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> None:
        self.upload_limit = upload_limit
        self._player = Player(
            pattern, self._refresh, engine=engine, threads=threads, memory=memory, records=True
        )
        self._editor = Editor(self._player)
        self._shared = Shared()
        self._commands = Commands(self._editor, self._shared, upload_limit, autosave)
        self._autosave = autosave
        self._resume_before = 0.0
        self._feeds: tuple[Feed, ...] = ()
        self._waiting: queue.Queue[Callable[[], None] | None] = queue.Queue()
        self._closed = False
        threading.Thread(target=self._work, name="commands", daemon=True).start()

    @property
    def pattern(self) -> Pattern:
        """The pattern, once the commands already received have run."""
        self._waiting.join()
        return self._editor.pattern

    @pattern.setter
    def pattern(self, pattern: Pattern) -> None:
        self._waiting.join()
        self._editor.open(pattern)

    @property
    def selected(self) -> Pattern | None:
        self._waiting.join()
        return self._editor.selected() if self._editor.selection else None

    def connect(self, send: Callable[[bytes], None], *, deflate: bool = False) -> Feed:
        """Admit a browser. `send` is called from any thread."""
        feed = Feed(self._editor, self._shared, send, deflate)
        self._feeds += (feed,)
        if time.monotonic() < self._resume_before:
            self._player.play()
        self._resume_before = 0.0
        return feed

    def disconnect(self, feed: Feed) -> None:
        feed.close()
        self._feeds = tuple(other for other in self._feeds if other is not feed)
        # With no browser to stop it, a growing pattern would use up the memory.
        if not self._feeds and self._player.status.playing:
            self._player.pause()
            self._resume_before = time.monotonic() + _RELOAD_SECONDS

    def receive(self, feed: Feed, data: bytes) -> None:
        """Take a browser's message without waiting. Raises if it can't be answered at all."""
        if self._closed:
            return
        message = Message.unpack(data)
        name = message.text("do")
        if name == "look":
            feed.look(message)
            return
        number = message.integer("id", 0, 2**53)
        if name == "cancel":
            self._commands.interrupt()
        progress = self._commands.watch()
        if job := self._commands.question(message):
            _start(feed, number, job)
        elif self._waiting.qsize() < _MAX_WAITING:
            self._waiting.put(partial(self._execute, feed, number, message, progress))
        else:
            _answer(feed, number, Reply({"error": "too many commands are waiting"}))

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        self._commands.interrupt()
        for feed in self._feeds:
            self.disconnect(feed)
        self._waiting.put(None)
        self._player.close()
        if self._autosave:
            self._autosave.close(self._editor.now)

    def _refresh(self) -> None:
        if self._autosave:
            with self._editor.switching:  # So that no thread notes an older state after a newer.
                self._autosave.note(self._editor.now)
        for feed in self._feeds:
            feed.refresh()

    def _work(self) -> None:
        while task := self._waiting.get():
            task()
            self._waiting.task_done()
        self._waiting.task_done()

    def _execute(self, feed: Feed, number: int, message: Message, progress: Progress) -> None:
        is_job = False

        def watch(fraction: float) -> None:
            progress(fraction)
            if is_job and not feed.is_open:
                raise LifeError("the page that asked has gone")

        self._shared.working = time.monotonic()
        for other in self._feeds:
            if other is not feed:
                other.refresh()
        outcome = _attempt(partial(self._commands.run, message, watch))
        self._shared.working = None
        if not isinstance(outcome, Reply):
            is_job = True
            _start(feed, number, outcome)
        elif feed.is_open:
            _answer(feed, number, outcome)
        else:
            # The page has been reloaded, and its successor should still hear how this ended.
            for other in self._feeds:
                other.send(pack({"type": "news", **outcome.fields}))
        feed.refresh(done=number)
        self._refresh()


def _start(feed: Feed, number: int, job: Job) -> None:
    threading.Thread(
        target=lambda: _answer(feed, number, _attempt(job)), name="job", daemon=True
    ).start()


def _attempt(work: Callable[[], _Outcome]) -> _Outcome | Reply:
    try:
        return work()
    except Exception as error:
        return Reply({"error": cause_of(error)})


def _answer(feed: Feed, number: int, reply: Reply) -> None:
    feed.send(pack({"type": "reply", "id": number, **reply.fields}, reply.payload))
