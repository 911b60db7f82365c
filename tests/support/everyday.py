"""A Desk whose calls reach real surfaces on a held clock; and music and servers for them."""

import asyncio
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

import av
import numpy as np
from pydantic_core import to_jsonable_python

from nora.cell import Cell
from nora.deadline import Now
from nora.errors import NoraError
from nora.policy import SUPERVISOR
from nora.sound import SOCKET
from supervisor.agenda import Clock
from supervisor.cycle import Supervisor
from supervisor.skill import Skills
from surfaces.clock.surface import ClockSurface
from tests.support.appliance import eventually
from tests.support.desk import Desk

MONDAY_EVENING = datetime(2031, 1, 6, 21)

_skills = cache(Skills.installed)


class Everyday(Desk):
    def __init__(self, root, settings="", surfaces=(), at=MONDAY_EVENING):
        self._start, self._passed, self._served = at.timestamp(), 0, 0
        # The Supervisor judges an intent's age by the cell's stamp.
        self._stamps = patch("nora.cell.cell.time", SimpleNamespace(time=self._wall))
        self._stamps.start()
        super().__init__(root, settings, _skills())
        self.loop = asyncio.new_event_loop()
        self.surfaces = {kind.name: self.attach(kind) for kind in (ClockSurface, *surfaces)}
        self.clock = self.surfaces["clock"]
        self.clock.now = lambda: Now(self._wall(), self._passed, "boot")
        self.streams = []  # What reached the loudspeaker: for each stream, its role and samples.
        listening = asyncio.start_unix_server(self._listen, self.home.socket(SOCKET))
        self._loudspeaker = self.loop.run_until_complete(listening)
        for surface in self.surfaces.values():
            self.loop.run_until_complete(surface.start())
        self.step()

    async def _listen(self, reader, writer):
        """Takes sound about ten times as fast as it would be played."""
        with closing(writer), suppress(asyncio.CancelledError):
            stream = SimpleNamespace(role=await reader.read(5), sound=b"", open=True)
            self.streams.append(stream)
            while samples := await reader.read(9_600):
                stream.sound += samples
                await asyncio.sleep(0.01)
            stream.open = False

    def run_until(self, probe):
        """Lets the surfaces run until `probe` is true."""
        return eventually(lambda: self.loop.run_until_complete(asyncio.sleep(0.03)) or probe())

    def _wall(self):
        return self._start + self._passed

    def _stamping(self):
        return nullcontext()

    def restart(self):
        cell, clock = Cell.open(self.home, SUPERVISOR), Clock(self._wall, lambda: self._passed)
        self.supervisor = Supervisor(
            cell, self.settings, self._skills, self, lambda: None, None, clock
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stamps.stop()
        for surface in self.surfaces.values():
            self.loop.run_until_complete(surface.stop())
        self._loudspeaker.close()
        for task in (tasks := asyncio.all_tasks(self.loop)):
            task.cancel()
        if tasks:
            self.loop.run_until_complete(asyncio.wait(tasks))
        self.loop.close()

    def say(self, text, **intent):
        """All that Nora says until nothing more is owed."""
        return self._serve(super().say(text, **intent))

    def wait(self, seconds):
        async def tick():
            self.clock.tick()

        self._passed += seconds
        self.loop.run_until_complete(tick())
        return self._serve(self.step())

    def scheduled(self, kind=""):
        return [item.value for item in self.cell.items(f"world/clock/schedule/{kind}")]

    def _serve(self, *lines):
        while self._served < len(self.calls):
            call, self._served = self.calls[self._served], self._served + 1
            surface, _, name = call.effector.partition(".")
            if surface not in self.surfaces or call.cancelled:
                continue
            effector = self.surfaces[surface].effectors[name]
            args = dict(effector.arguments.model_validate(call.args))
            try:
                value = self.loop.run_until_complete(
                    effector.run(SimpleNamespace(call=call, args=args))
                )
                lines += (self.emit("result", to_jsonable_python(value), call),)
            except NoraError as error:
                lines += (self.emit("error", str(error), call, "failed"),)
        return " ".join(filter(None, (*lines, self.step())))


def write_sound(path, seconds=1.0, hertz=440, **tags):
    """A tone, in the format that the file's name asks for."""
    path.parent.mkdir(parents=True, exist_ok=True)
    wave = 8_000 * np.sin(2 * np.pi * hertz * np.arange(int(48_000 * seconds)) / 48_000)
    codecs = {".mp3": "libmp3lame", ".flac": "flac", ".opus": "libopus", ".wav": "pcm_s16le"}
    with av.open(str(path), "w") as container:
        container.metadata.update(tags)
        stream = container.add_stream(codecs[path.suffix.lower()], 48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(wave.astype(np.int16)[None], "s16", "mono")
        frame.rate = 48_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def pitch(samples, rate=48_000):
    spectrum = np.abs(np.fft.rfft(np.frombuffer(samples, np.int16)))
    return round(spectrum.argmax() * rate / (len(samples) // 2), -1)


@contextmanager
def web_server(answer):
    """On loopback. `answer(path, query)` gives a status and a body, which is sent unmeasured."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            status, body = answer(url.path, dict(parse_qsl(url.query)))
            with suppress(OSError):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
