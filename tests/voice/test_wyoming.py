"""A server built with the `wyoming` package, on the same speech models."""

import asyncio
import threading

import pytest
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.server import AsyncEventHandler, AsyncServer

from device.audio.samples import from_pcm, to_pcm
from tests.support.appliance import free_port
from tests.support.speech import JOHN, RATE, spoken, transcript


class Speech(AsyncEventHandler):
    def __init__(self, server, *streams):
        super().__init__(*streams)
        self._server, self._audio = server, b""

    async def handle_event(self, event):
        if self._server.broken:
            return False
        if event.type == "audio-chunk":
            self._audio += event.payload
        elif event.type == "audio-stop":
            self._server.heard.append(text := transcript(from_pcm(self._audio), gap=5))
            await self.write_event(Transcript(text).event())
        elif event.type == "synthesize":
            self._server.said.append(event.data["text"])
            sound = AudioChunk(RATE, 2, 1, to_pcm(spoken(event.data["text"], JOHN)))
            for reply in (AudioStart(RATE, 2, 1), sound, AudioStop()):
                await self.write_event(reply.event())
        return True


@pytest.fixture
def server():
    address = f"tcp://127.0.0.1:{free_port()}"
    running, loop = AsyncServer.from_uri(address), asyncio.new_event_loop()
    running.address, running.heard, running.said, running.broken = address, [], [], False
    loop.run_until_complete(running.start(lambda *streams: Speech(running, *streams)))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield running
    loop.call_soon_threadsafe(loop.stop)


def test_it_gets_only_addressed_speech_and_its_failure_costs_no_answer(talk, server):
    both = f'wyoming_recogniser = "{server.address}"\nwyoming_voice = "{server.address}"'
    person = talk(f"[voice]\n{both}")
    person.say("The zebra is in the garden.", 1)
    assert not server.heard
    assert person.ask("Nora.", 1.5, "Is the printer up?") == "The printer is up."
    assert "printer" in server.heard[-1]
    assert "The printer is up." in server.said
    server.broken = True
    assert person.ask("Nora, is the media server up?") == "The media server is up."
    assert "Wyoming" in person.nora.log


def test_an_owner_can_measure_their_own_device(appliance):
    figures = appliance().command("benchmark", "--requests=1", "--idle=1").stdout
    assert "1 of 1" in figures
    assert all(
        name in figures for name in ("Start to ready", "Speech to answer", "Idle CPU", "MiB")
    )
