"""The `openai` engine: conversation through the Realtime API."""
