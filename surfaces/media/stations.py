"""Opening a station: its playlists, its redirects and its certificates."""

import base64
import io
import re
import ssl
import urllib.request
from errno import EIO
from http.client import HTTPException
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import av

from nora.tls import trusting
from surfaces.media.unplayable import Unplayable

NETWORK_SECONDS = 6
MAX_PLAYLIST_BYTES, MAX_PART_BYTES = 65_536, 32_000_000
MOST_PLAYLISTS = 4  # One within another.
# A playlist from the network must not name a file.
OPTIONS = {"protocol_whitelist": "http,https,tcp,tls,crypto", "probesize": "8192"}
_ENTRY = re.compile(rb"(?im)^(?:\xef\xbb\xbf)?(?:file\d+=)?(https?://\S+)")
_HLS_ADDRESS = re.compile(r'(?m)(?<=URI=")[^"]+|^[^#\s].*?(?=\s*$)')


def open_station(url: str) -> Any:
    """An `av` container."""
    web = _Web()
    for _ in range(MOST_PLAYLISTS):
        failure: Exception = Unplayable("Its playlist names no stream")
        if not urlsplit(url).path.lower().endswith((".pls", ".m3u", ".m3u8")):
            try:
                return _open_stream(url)
            except av.FFmpegError as error:
                # A playlist under another name, or a fault in TLS, which FFmpeg does not explain.
                if not isinstance(error, av.InvalidDataError | av.EOFError) and error.errno != EIO:
                    raise
                failure = error
        text = web.get(url, MAX_PLAYLIST_BYTES)[1]
        if b"#EXT-X-" in text:
            return web.open_hls(url)
        if not (entry := _ENTRY.search(text)):
            raise failure
        url = entry[1].decode(errors="replace")
    raise Unplayable("Its playlists only name each other")


def _open_stream(url: str) -> Any:
    # PyAV's FFmpeg looks for the authorities only where Red Hat keeps them.
    authorities = ssl.get_default_verify_paths().cafile
    tls = {"tls_verify": "1"} | ({"ca_file": authorities} if authorities else {})
    return av.open(url, options=OPTIONS | tls, timeout=NETWORK_SECONDS)


class _Web:
    """FFmpeg does not pass its CA file on to the parts of an HLS stream, so this fetches them."""

    def __init__(self) -> None:
        self._opener: urllib.request.OpenerDirector | None = None

    def open_hls(self, url: str) -> Any:
        options = OPTIONS | {"http_persistent": "0"}
        return av.open(
            url, format="hls", options=options, io_open=self._part, timeout=NETWORK_SECONDS
        )

    def get(self, url: str, most: int, headers: dict[str, str] | None = None) -> tuple[str, bytes]:
        """Where it was found in the end, and its first bytes."""
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise Unplayable("It names something that is not on the web")
        login, _, host = parts.netloc.rpartition("@")
        bare = parts._replace(netloc=host).geturl()
        request = urllib.request.Request(bare, headers={"User-Agent": "Nora", **(headers or {})})
        if login:
            secret = base64.b64encode(unquote(login).encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {secret}")
        self._opener = self._opener or urllib.request.build_opener(
            urllib.request.HTTPSHandler(context=trusting()), urllib.request.HTTPCookieProcessor()
        )
        try:
            with self._opener.open(request, timeout=NETWORK_SECONDS) as reply:
                return url if reply.url == bare else reply.url, reply.read(most)
        except (OSError, HTTPException, ValueError) as error:
            if isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError):
                raise Unplayable("I don't trust its certificate") from None
            raise Unplayable("I can't reach it") from None

    def _part(self, url: str, _: int, options: dict[str, str]) -> io.BytesIO:
        headers = {}
        if end := int(options.get("end_offset", 0)):
            headers["Range"] = f"bytes={options.get('offset', 0)}-{end - 1}"
        found_at, data = self.get(url.removeprefix("crypto+"), MAX_PART_BYTES + 1, headers)
        if len(data) > MAX_PART_BYTES:
            raise Unplayable(f"A part of it is larger than {MAX_PART_BYTES // 10**6} megabytes")
        if url.startswith("crypto+"):
            data = _decrypted(data, bytes.fromhex(options["key"]), bytes.fromhex(options["iv"]))
        elif data.startswith(b"#EXTM3U"):  # FFmpeg cannot know where a redirect has led.
            text = data.decode(errors="replace")
            data = _HLS_ADDRESS.sub(lambda found: urljoin(found_at, found[0]), text).encode()
        return io.BytesIO(data)


def _decrypted(data: bytes, key: bytes, start: bytes) -> bytes:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    padded = Cipher(algorithms.AES(key), modes.CBC(start)).decryptor().update(data)
    return padded and padded[: -padded[-1]]
