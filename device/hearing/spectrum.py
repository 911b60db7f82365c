"""Mel spectrograms, as Whisper and the speaker encoder both take them."""

import numpy as np

from device.audio.samples import HEARING_RATE, Samples

WINDOW, HOP = 400, 160
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)


def mel_filters(bands: int) -> Samples:
    """Slaney's scale: linear to 1 kHz and logarithmic above, each triangle of equal area."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(HEARING_RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    low, centre, high = edges[:-2, None], edges[1:-1, None], edges[2:, None]
    pitches = np.fft.rfftfreq(WINDOW, 1 / HEARING_RATE)
    triangles = np.minimum((pitches - low) / (centre - low), (high - pitches) / (high - centre))
    return np.asarray(np.maximum(triangles, 0) * 2 / (high - low), np.float32)


def mel_power(samples: Samples, filters: Samples) -> Samples:
    """One row each 10 ms."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(samples, WINDOW // 2), WINDOW)
    spectrum = np.fft.rfft(windows[::HOP] * _HANN)
    return np.asarray((spectrum.real**2 + spectrum.imag**2) @ filters.T, np.float32)
