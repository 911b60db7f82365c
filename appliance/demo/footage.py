"""What the simulated cameras see, drawn here and encoded as H.264."""

import re
from fractions import Fraction
from functools import cache
from typing import Any, Literal

import av
import numpy as np

WIDTH, HEIGHT = 480, 270
FPS = 10
FRAMES = 40
KEYFRAME_EVERY = 5

Scene = Literal["day", "dusk", "black"]

_SKIES = {"day": ((90, 160, 235), (205, 230, 250)), "dusk": ((45, 50, 110), (245, 160, 105))}


@cache
def footage(scene: Scene) -> list[list[bytes]]:
    """A loop of frames, each as its NAL units. Every unit fits one RTP packet."""
    encoder: Any = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = WIDTH, HEIGHT, "yuv420p"
    encoder.time_base, encoder.gop_size = Fraction(1, FPS), KEYFRAME_EVERY
    encoder.options = {
        "preset": "ultrafast",
        "tune": "zerolatency",
        "x264-params": "slice-max-size=1200",
    }
    packets = []
    for number in range(FRAMES):
        frame = av.VideoFrame.from_ndarray(_picture(scene, number), "rgb24")
        frame.pts = number
        packets += encoder.encode(frame)
    return [re.split(b"\0?\0\0\1", bytes(packet))[1:] for packet in (*packets, *encoder.encode())]


def _picture(scene: Scene, number: int) -> Any:
    picture = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    if scene == "black":
        return picture
    y, x = np.ogrid[:HEIGHT, :WIDTH]

    def disc(left: float, top: float, radius: float) -> Any:
        return (x - left) ** 2 + (y - top) ** 2 < radius**2

    top, horizon = _SKIES[scene]
    picture[:] = np.linspace(top, horizon, HEIGHT)[:, None]
    picture[disc(390, 60, 24)] = 255, 240, 190
    picture[y > 170 + 14 * np.sin(x / 70)] = 75, 140, 85
    picture[110:200, 92:106] = 95, 70, 50
    picture[disc(99, 95, 46)] = 45, 105, 65
    picture[215:255] = 85, 88, 98
    car = (number / FRAMES + 0.5) % 1 * (WIDTH + 100) - 50
    picture[(abs(x - car) < 44) & (abs(y - 224) < 9)] = 215, 70, 60
    picture[(abs(x - car + 4) < 24) & (abs(y - 209) < 8)] = 215, 70, 60
    picture[disc(car - 26, 235, 8) | disc(car + 26, 235, 8)] = 25, 25, 30
    return picture
