"""The connection to the household's broker. Nothing sent through it can arrive late.

Everything goes at QoS 0, which neither paho nor a broker queues for later. What Nora publishes
comes back if she is subscribed to its topic, and is dropped here: it is no device's report.
"""

import asyncio
import os
import socket
import ssl
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from nora.errors import BadInput, CallFailed
from nora.redaction import conceal
from nora.secrets import secret
from nora.settings.home import HomeSettings, address_of
from nora.tls import trusting
from surfaces.home.entity import MAX_LIST_BYTES, MAX_PAYLOAD_BYTES, Message
from surfaces.home.topics import Filters, is_wild

ANSWERS_WITHIN_SECONDS = 2
KEEPALIVE_SECONDS = 20
OWN_SECONDS = 3 * KEEPALIVE_SECONDS  # By then her own message is back, or the broker refused it.
MAX_BACKLOG = 50_000
MESSAGES_A_TURN = 50  # Then the other surfaces have the event loop.
TOPICS_A_REQUEST = 200
PASSWORD = "NORA_HOME_PASSWORD"
UNREACHABLE = "I can't reach the home's broker"


class Broker:
    def __init__(
        self,
        settings: HomeSettings,
        on_message: Callable[[Message], None],
        on_connection: Callable[[], None],
    ) -> None:
        self.address = address = address_of(settings.broker)
        self.connected, self.fault = False, UNREACHABLE
        self.tried = asyncio.Event()
        self._on_message, self._on_connection = on_message, on_connection
        self._topics: dict[str, None] = {}
        self._trees: tuple[str, ...] = ()
        self._wildcards: Filters[str] = Filters()
        self._own: dict[tuple[str, bytes], list[float]] = {}  # When each copy to come was sent.
        self._backlog: deque[Message] = deque(maxlen=MAX_BACKLOG)
        self._draining = False
        self._echoes: dict[int | None, asyncio.Event] = {}
        self._client = client = Client(CallbackAPIVersion.VERSION2, f"nora-{os.urandom(6).hex()}")
        if username := settings.username or address.username:
            password = secret(PASSWORD) or settings.password.get_secret_value() or address.password
            conceal(password)
            client.username_pw_set(username, password)
        if address.tls:
            client.tls_set_context(_tls(settings))
        client.reconnect_delay_set(1, 3)
        client.on_socket_open = _tune
        client.on_connect = self._answered
        client.on_connect_fail = self._failed
        client.on_disconnect = lambda *_: self._hand_over(self._dropped)
        client.on_message = self._received
        client.on_unsubscribe = lambda _, __, mid, *___: self._hand_over(self._echoed, mid)

    def open(self, will: tuple[str, str] | None) -> None:
        self._loop = asyncio.get_running_loop()
        if will:
            self._client.will_set(*will, retain=True)
        self._client.connect_async(self.address.host, self.address.port, KEEPALIVE_SECONDS)
        self._client.loop_start()

    def close(self) -> None:
        self._client.disconnect()

    def subscribe(self, topics: Iterable[str]) -> None:
        new = [t for t in dict.fromkeys(topics) if t not in self._topics]
        new = [topic for topic in new if not topic.startswith(self._trees)]
        self._trees += tuple(topic[:-1] for topic in new if topic.endswith("/#"))
        self._topics |= dict.fromkeys(new)
        for topic in filter(is_wild, new):
            self._wildcards.add(topic, topic)
        self._request(new)

    def publish(self, topic: str, payload: str, retain: bool = False) -> bool:
        if not self.connected:
            return False
        self._expect_back(topic, payload)
        return not self._client.publish(topic, payload, 0, retain).rc

    async def check(self) -> None:
        """A round trip. A frozen broker accepts a command, and would pass it on when it thaws."""
        if not self.connected:
            raise CallFailed(self.fault)
        mid = self._client.unsubscribe("nora/nothing")[1]
        echo = self._echoes[mid] = asyncio.Event()
        try:
            async with asyncio.timeout(ANSWERS_WITHIN_SECONDS):
                await echo.wait()
        except TimeoutError:
            raise CallFailed("The home's broker isn't answering") from None
        finally:
            self._echoes.pop(mid, None)
        if not self.connected:
            raise CallFailed(self.fault)

    def _expect_back(self, topic: str, payload: str) -> None:
        """MQTT 3.1.1 cannot be asked to keep a client's own messages from it, so they are counted.

        Some brokers send a copy for each subscription and some send one, so a needless one is
        ended first. Where two wildcards overlap, a real report may be lost; none is made up.
        """
        copies = len(self._wildcards.matching(topic))
        if copies and topic in self._topics:
            del self._topics[topic]
            self._client.unsubscribe(topic)
        if copies := copies or topic in self._topics:
            now = time.monotonic()
            self._own = {key: at for key, at in self._own.items() if now - at[-1] < OWN_SECONDS}
            self._own.setdefault((topic, payload.encode()), []).extend([now] * copies)

    def _is_own(self, message: Message) -> bool:
        key = message.topic, message.payload
        if not self._own or message.retained or key not in self._own:
            return False
        due = [at for at in self._own.pop(key) if time.monotonic() - at < OWN_SECONDS]
        if due[1:]:
            self._own[key] = due[1:]
        return bool(due)

    def _request(self, topics: list[str]) -> None:
        for start in range(0, len(topics) * self.connected, TOPICS_A_REQUEST):
            self._client.subscribe([(t, 0) for t in topics[start : start + TOPICS_A_REQUEST]])

    def _answered(self, _: Client, __: Any, ___: Any, reason: Any, ____: Any) -> None:
        login = str(reason) in ("Not authorized", "Bad user name or password")
        refusal = f"The home's broker refused {'my login' if login else f'me: {reason}'}"
        self._hand_over(self._set, refusal if reason.is_failure else "")

    def _failed(self, *_: Any) -> None:
        error = sys.exception()  # paho calls this while it handles the error.
        distrusted = isinstance(error, ssl.SSLCertVerificationError)
        fault = "I don't trust the certificate of the home's broker" if distrusted else UNREACHABLE
        self._hand_over(self._set, fault)

    def _dropped(self) -> None:
        self._set(self.fault or UNREACHABLE)

    def _set(self, fault: str) -> None:
        if fault == self.fault and self.tried.is_set():
            return
        self.connected, self.fault = not fault, fault
        self.tried.set()
        if fault:
            self._backlog.clear()
            self._own.clear()
        for echo in self._echoes.values():
            echo.set()
        self._request(list(self._topics))
        self._on_connection()

    def _echoed(self, mid: int) -> None:
        if self._backlog:  # What the broker sent before the echo is older than what follows it.
            self._loop.call_soon(self._echoed, mid)
        elif echo := self._echoes.get(mid):
            echo.set()

    def _received(self, _: Client, __: Any, message: MQTTMessage) -> None:
        with suppress(UnicodeDecodeError):
            # Of an oversize payload, only enough is kept to show that it was.
            limit = MAX_LIST_BYTES if "/bridge/" in message.topic else MAX_PAYLOAD_BYTES
            payload = bytes(message.payload[: limit + 1])
            self._backlog.append(Message(message.topic, payload, message.retain))
        if not self._draining:
            self._draining = True
            self._hand_over(self._drain)

    def _drain(self) -> None:
        self._draining = False
        try:
            for _ in range(min(len(self._backlog), MESSAGES_A_TURN)):
                if not self._is_own(message := self._backlog.popleft()):
                    self._on_message(message)
        finally:
            if self._backlog and not self._draining:
                self._draining = True
                self._loop.call_soon(self._drain)

    def _hand_over(self, *callback: Any) -> None:
        with suppress(RuntimeError):  # The event loop has closed: the process is ending.
            self._loop.call_soon_threadsafe(*callback)


def _tune(_: Client, __: Any, connection: Any) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Or the kernel would go on resending a command for minutes, until a cut cable is mended.
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 3_000)


def _tls(settings: HomeSettings) -> ssl.SSLContext:
    try:
        context = trusting(settings.ca_file)
        if settings.certificate:
            context.load_cert_chain(settings.certificate, settings.key, password="")
    except OSError as error:
        files = (settings.ca_file, settings.certificate, settings.key)
        named = ", ".join(str(file) for file in files if file)
        raise BadInput(f"home: cannot use {named} for TLS: {error.strerror}") from None
    return context
