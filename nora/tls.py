"""How Nora checks a server's certificate."""

import ssl
from pathlib import Path


def trusting(file: Path | None = None, pem: str = "") -> ssl.SSLContext:
    """Trusts the given authority, or else the system's."""
    context = ssl.create_default_context(cafile=file, cadata=pem or None)
    # Python 3.13 turns this on, and then refuses any authority that a plain `openssl req` made.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
