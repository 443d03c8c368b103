"""Finding a daemon, connecting to it, and asking it things."""

import json
import os
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import zmq
import zmq.auth

from .messages import Json

Socket: TypeAlias = "zmq.Socket[bytes]"

PROTOCOL_VERSION = 1
TIMEOUT_S = 5.0
IPC = "ipc://"

# A cut link is dropped after about three seconds and tried anew each second; TCP alone would take minutes.
_OPTIONS = {zmq.LINGER: 0, zmq.TCP_KEEPALIVE: 1, zmq.TCP_KEEPALIVE_IDLE: 1, zmq.TCP_KEEPALIVE_INTVL: 1,
            zmq.TCP_KEEPALIVE_CNT: 2, zmq.CONNECT_TIMEOUT: 1000}


class NoDaemon(ConnectionError):
    """No daemon runs at the address."""


class ProtocolError(ValueError):
    """A message is damaged, or of a version that this package does not know."""


class Refused(Exception):
    """The daemon refused a request, or its job failed. `error` is the protocol's word for why."""

    def __init__(self, error: str, reason: str) -> None:
        super().__init__(reason)
        self.error = error


@dataclass(frozen=True, kw_only=True)
class Address:
    """Which daemon: by default the user's own, or else the service. It names the endpoints not given here."""

    instance: str | None = None
    runtime_dir: str | Path | None = None
    publish: str | None = None
    frames: str | None = None
    control: str | None = None
    server_key: str | Path | None = None
    """Over TCP: the daemon's public key, or its .key file."""
    key_file: str | Path | None = None
    """Over TCP: your own .key_secret file."""

    def __post_init__(self) -> None:
        if (self.server_key is None) != (self.key_file is None):
            raise ValueError("give both server_key and key_file")


def parse(text: bytes) -> Json:
    try:
        message: Json = json.loads(text)
        version = message["version"]
    except (ValueError, KeyError, TypeError) as cause:
        raise ProtocolError(f"the message is damaged: {cause!r}") from cause
    if version != PROTOCOL_VERSION:
        raise ProtocolError(f"the daemon speaks version {version}, and this package {PROTOCOL_VERSION}")
    return message


def _set_keys(opened: Socket, server_key: str | Path, key_file: str | Path) -> None:
    public, secret = zmq.auth.load_certificate(key_file)
    if secret is None:
        raise ValueError(f"{key_file} holds no secret key; give the file that ends in .key_secret")
    opened.curve_publickey, opened.curve_secretkey = public, secret
    is_file = os.path.exists(server_key)
    key = zmq.auth.load_certificate(server_key)[0] if is_file else str(server_key).encode()
    try:
        opened.curve_serverkey = key
    except zmq.ZMQError:
        raise ValueError(f"{server_key} is neither a public key nor a file that holds one") from None


def connect(kind: int, endpoint: str, address: Address, options: dict[int, Any]) -> Socket:
    opened: Socket = zmq.Context.instance().socket(kind)
    try:
        for name, value in {**_OPTIONS, zmq.IPV6: int("[" in endpoint), **options}.items():
            opened.set(name, value)
        if address.server_key and address.key_file and not endpoint.startswith(IPC):
            _set_keys(opened, address.server_key, address.key_file)
        opened.connect(endpoint)
    except BaseException:
        opened.close()
        raise
    return opened


def receive(opened: Socket, timeout_s: float | None, silence: str) -> bytes:
    if not opened.poll(None if timeout_s is None else round(1000 * max(timeout_s, 0))):
        raise TimeoutError(f"{silence} within {timeout_s} s")
    return opened.recv()


def _runtime_dirs(address: Address) -> list[Path]:
    if address.runtime_dir:
        return [Path(address.runtime_dir)]
    name = f"kinectd-{address.instance}" if address.instance else "kinectd"
    runtime, state = os.environ.get("XDG_RUNTIME_DIR"), os.environ.get("XDG_STATE_HOME")
    own = Path(runtime, name) if runtime else Path(state or Path.home() / ".local/state", name, "run")
    return [own, Path("/run", name)]


def _first_alive(paths: list[Path]) -> str:
    """ZeroMQ would retry in silence; a plain connection tells at once why a socket does not answer."""
    for path in paths:
        with socket.socket(socket.AF_UNIX) as probe:
            try:
                probe.connect(str(path))
                return f"{IPC}{path}"
            except (FileNotFoundError, ConnectionRefusedError):
                continue
            except PermissionError:
                raise PermissionError(f"no access to {path}: join the group that owns its folder") from None
    raise NoDaemon(f"no daemon answers at {' or '.join(map(str, paths))}")


def private_endpoint(address: Address, name: str) -> str:
    """Of the socket "frames" or "control", which need keys over TCP."""
    endpoint = address.frames if name == "frames" else address.control
    if not endpoint and address.control:
        endpoint = reported_endpoint(address, name)[0]
    if not endpoint:
        return _first_alive([folder / name for folder in _runtime_dirs(address)])
    if not endpoint.startswith(IPC) and not address.key_file:
        raise PermissionError(f"{endpoint} needs server_key and key_file; `kinectctl keygen` makes a pair")
    return endpoint


def reported_endpoint(address: Address, name: str) -> tuple[str, bool]:
    """Where the daemon says that this socket is, and whether detections need keys."""
    endpoints = request(address, {"command": "status"}, TIMEOUT_S)["endpoints"]
    bound: str = endpoints[name]
    if address.control and not address.control.startswith(IPC):
        if bound.startswith(IPC):
            raise NoDaemon(f"the daemon at {address.control} offers {name} only on its own machine")
        # It reports the address that it bound, such as 0.0.0.0. From afar, its host is the control socket's.
        bound = f"{address.control.rpartition(':')[0]}:{bound.rpartition(':')[2]}"
    return bound, endpoints["secure_publish"]


def request(address: Address, fields: Json, timeout_s: float) -> Json:
    """Each request has a socket of its own, so that one that timed out is not delivered later."""
    endpoint = private_endpoint(address, "control")
    with connect(zmq.REQ, endpoint, address, {}) as opened:
        opened.send(json.dumps({"version": PROTOCOL_VERSION, **fields}).encode())
        return check_reply(receive(opened, timeout_s, f"no answer from {endpoint}"))


def check_reply(answer: bytes) -> Json:
    reply = parse(answer)
    if not reply["ok"]:
        raise Refused(reply["error"], reply["reason"])
    return reply
