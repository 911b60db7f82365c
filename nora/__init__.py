"""Nora's ground floor. Programs start from `nora.client.Nora`."""

import os

# These libraries read their switches once, when they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
