"""Detections from one daemon or several."""

import dataclasses
import select
import time
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from socket import socketpair

import zmq

from . import link
from .labels import LabelSearch
from .link import Address
from .messages import Update, read_detection, read_update

# "parts" comes only from the stored messages of recordings from 0.1.0.
DETECTORS = ("objects", "parts", "furniture", "unknown")
TOPICS = {**{detector: f"detections.{detector} ".encode() for detector in DETECTORS}, "world": b"world "}
STATUS_TOPIC = b"status "
# How long past its deadline receive() goes on through messages that are not handed out.
DRAIN_S = 0.1
DEFAULT_PUBLISH = "tcp://127.0.0.1:5570"


def _names(given: str | Iterable[str]) -> set[str]:
    """With accents spelt as the daemon spells them."""
    return {unicodedata.normalize("NFC", name) for name in ([given] if isinstance(given, str) else given)}


def _publisher_of(address: Address) -> tuple[str, Address]:
    """The endpoint, and the address with only such keys as it takes."""
    if address.publish:
        return address.publish, address
    try:
        endpoint, secure = link.reported_endpoint(address, "publish")
    except (link.NoDaemon, PermissionError):
        if address != Address():
            raise
        return DEFAULT_PUBLISH, address
    if secure and not address.key_file and not endpoint.startswith(link.IPC):
        raise PermissionError(f"{endpoint} needs server_key and key_file")
    return endpoint, address if secure else dataclasses.replace(address, server_key=None, key_file=None)


class Subscriber:
    """Iterate over it, or call receive().

    Each address is an Address or a publish endpoint. With none, or with an endpoint, the daemon may start
    later. "world" has to be asked for among `detectors`. `newest_only` keeps the newest update of each
    detector and daemon, however long since the last read.

    `labels` and `min_score` leave detections out; the update still comes, if its detector looks for one of
    the labels. A label that nothing looks for gives a LabelWarning.
    """

    def __init__(self, *addresses: Address | str, detectors: str | Iterable[str] = DETECTORS,
                 labels: str | Iterable[str] | None = None, min_score: float = 0.0,
                 newest_only: bool = False, stale_after_s: float = 1.0) -> None:
        chosen = _names(detectors)
        if not chosen or not chosen <= set(TOPICS):
            raise ValueError(f"detectors must be among {', '.join(TOPICS)}")
        self._labels = None if labels is None else _names(labels)
        self._min_score, self._stale_after_s = min_score, stale_after_s
        self._searches: dict[int, LabelSearch] = {}
        self._last: dict[int, dict[str, Update]] = {}
        self._sockets: deque[tuple[int, link.Socket]] = deque()
        # ZeroMQ's descriptors signal only changes. `_readable` gathers them, and `_backlog`, which we raise
        # while messages wait.
        self._readable = select.epoll()
        self._backlog, self._backlog_writer = socketpair()
        self._backlog_raised = False
        self._readable.register(self._backlog, select.EPOLLIN)
        topics = [TOPICS[detector] for detector in sorted(chosen)] + [STATUS_TOPIC] * (labels is not None)
        # The newest message is kept for each socket, so then each topic needs its own.
        groups = [[topic] for topic in topics] if newest_only else [topics]
        for daemon, address in enumerate(addresses or [Address()]):
            endpoint, keys = _publisher_of(Address(publish=address) if isinstance(address, str) else address)
            if self._labels is not None:
                self._searches[daemon] = LabelSearch(self._labels, chosen)
            for first, *others in groups:
                socket = link.connect(zmq.SUB, endpoint, keys,
                                      {zmq.CONFLATE: int(newest_only), zmq.SUBSCRIBE: first})
                for topic in others:
                    socket.subscribe(topic)
                self._readable.register(socket.fileno(), select.EPOLLIN)
                self._sockets.append((daemon, socket))
        self._signal_backlog()

    def receive(self, timeout_s: float | None = None) -> Update:
        """The next update. Raises TimeoutError after that long a silence."""
        end_s = None if timeout_s is None else time.monotonic() + timeout_s
        while (update := self._take()) is None:
            self._signal_backlog()
            left_s = None if end_s is None else end_s - time.monotonic()
            if (left_s and left_s < -DRAIN_S) or not self._readable.poll(left_s and max(left_s, 0)):
                complaints = [search.complaint for search in self._searches.values() if search.complaint]
                raise TimeoutError(": ".join([f"no message came within {timeout_s} s", *complaints[:1]]))
        self._signal_backlog()
        return update

    def present(self) -> dict[str, list[Update]]:
        """By sensor: the last update received from each daemon and detector, unless it has gone stale."""
        sensors: dict[str, list[Update]] = {}
        for updates in self._last.values():
            for update in updates.values():
                if not update.stale:
                    sensors.setdefault(update.capture.sensor, []).append(update)
        return sensors

    def fileno(self) -> int:
        """For select and asyncio: readable while receive(0) may have something."""
        return self._readable.fileno()

    def close(self) -> None:
        for _, socket in self._sockets:
            socket.close()
        self._readable.close()
        self._backlog.close()
        self._backlog_writer.close()

    def __iter__(self) -> Iterator[Update]:
        while True:
            yield self.receive()

    def __enter__(self) -> "Subscriber":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _signal_backlog(self) -> None:
        waiting = any(socket.get(zmq.EVENTS) for _, socket in self._sockets)
        if waiting and not self._backlog_raised:
            self._backlog_writer.send(b"!")
        elif self._backlog_raised and not waiting:
            self._backlog.recv(1)
        self._backlog_raised = waiting

    def _take(self) -> Update | None:
        """Sockets take turns, so that a busy one starves no other."""
        for _ in range(len(self._sockets)):
            self._sockets.rotate()
            daemon, socket = self._sockets[0]
            if socket.get(zmq.EVENTS):
                update = self._read(socket.recv(), daemon)
                return update and self._follow_history(update)
        return None

    def _read(self, received: bytes, daemon: int) -> Update | None:
        json, search = link.parse(received.partition(b" ")[2]), self._searches.get(daemon)
        try:
            if search and received.startswith(STATUS_TOPIC):
                search.take_status(json)
                return None
            detections = [read_detection(found) for found in json["detections"]
                          if found["score"] >= self._min_score
                          and (self._labels is None or found["label"] in self._labels)]
            update = read_update(json, detections, daemon, self._stale_after_s)
            return update if not search or search.covers(update) else None
        except (KeyError, TypeError) as cause:
            raise link.ProtocolError(f"the message is damaged: {cause!r}") from cause

    def _follow_history(self, update: Update) -> Update | None:
        """None for a repeat: a paused daemon sends its last message again whenever someone subscribes."""
        history = self._last.setdefault(update.daemon, {})
        update.restarted = any(last.capture.run != update.capture.run for last in history.values())
        if update.restarted:
            history.clear()
        if last := history.get(update.detector):
            if update.seq == last.seq:
                return None
            update.missed = max(update.seq - last.seq - 1, 0)
        history[update.detector] = update
        return update
