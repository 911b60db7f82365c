"""One file from the model hub: with a progress bar, resumed after any break, and verified."""

import hashlib
from pathlib import Path

from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.file_download import http_get

from nora.errors import NoraError

SHA256_DIGITS = 64


def download(repository: str, name: str, folder: Path) -> None:
    """`hf_hub_download` would start again after an interruption, and checks only the size."""
    url, path = hf_hub_url(repository, name), folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        listed = get_hf_file_metadata(url)
        with path.open("ab") as file:
            kept = file.tell() if file.tell() <= (listed.size or 0) else file.truncate(0)
            http_get(
                url, file, resume_size=kept, expected_size=listed.size, displayed_filename=path.name
            )
    except Exception as error:  # Its faults have no common base: HTTP, OS and its own.
        cause = str(error).strip().partition("\n")[0]
        raise NoraError(f"Could not download {repository}/{name}: {cause}") from None
    verify(path, listed.etag or "")


def verify(path: Path, digest: str) -> None:
    """The hub lists large files by SHA-256, and small ones by git's hash."""
    as_in_git = hashlib.sha1(f"blob {path.stat().st_size}\0".encode())
    with path.open("rb") as file:
        hasher = hashlib.sha256() if len(digest) == SHA256_DIGITS else as_in_git
        if hashlib.file_digest(file, lambda: hasher).hexdigest() == digest:
            return
    path.unlink()
    raise NoraError(f"{path.name} arrived damaged, and was removed. Run: nora fetch-models")
