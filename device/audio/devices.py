"""The sound cards that PortAudio can see."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pyaudio


class Device(NamedTuple):
    number: int  # Changes when devices are plugged in, so settings hold the name.
    name: str
    inputs: int
    outputs: int
    rate: int


@contextmanager
def hushed() -> Iterator[None]:
    """ALSA and JACK write pages to stderr about every device that is not there."""
    saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(nowhere)


@contextmanager
def port_audio() -> Iterator[Any]:
    """Its list of devices is fixed until it is started afresh."""
    with hushed():
        audio = pyaudio.PyAudio()
    try:
        yield audio
    finally:
        with hushed():
            audio.terminate()


def list_devices() -> list[Device]:
    with port_audio() as audio:
        return _devices(audio)


def choose(audio: Any, wanted: str, for_input: bool) -> Device | None:
    """By part of its name, or else the system's default."""
    able = [d for d in _devices(audio) if (d.inputs if for_input else d.outputs)]
    if wanted:
        named = [d for d in able if wanted.casefold() in d.name.casefold()]
        return min(named, key=lambda device: len(device.name), default=None)
    try:
        info = (
            audio.get_default_input_device_info
            if for_input
            else audio.get_default_output_device_info
        )
        return _device(info())
    except OSError:
        return next(iter(able), None)


def _devices(audio: Any) -> list[Device]:
    return [_device(audio.get_device_info_by_index(i)) for i in range(audio.get_device_count())]


def _device(info: dict[str, Any]) -> Device:
    channels = info["maxInputChannels"], info["maxOutputChannels"]
    return Device(info["index"], info["name"], *channels, int(info["defaultSampleRate"]))
