"""One Chat Completions call, with every way that it can fail turned into a ModelFault."""

import asyncio
from typing import Any

import openai
from pydantic import ValidationError

from nora.secrets import secret
from nora.settings.model import ModelSettings
from supervisor.model.proposal import ModelFault, Proposal

LONGEST_RETRY_SECONDS = 20


class Endpoint:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        key = (settings.secret_name and secret(settings.secret_name)) or "none"
        client = openai.AsyncOpenAI(api_key=key, base_url=settings.base_url, max_retries=0)
        self._completions = client.chat.completions  # Its first use imports for 0.2 s.

    async def think(self, messages: list[Any]) -> Proposal:
        settings = self._settings
        # Ollama reads only the old name, and OpenAI's reasoning models refuse it.
        cap: Any = {
            "max_tokens" if settings.base_url else "max_completion_tokens": settings.max_tokens
        }
        try:
            async with asyncio.timeout(settings.timeout):
                completion = await self._completions.parse(
                    model=settings.name,
                    messages=messages,
                    response_format=Proposal,
                    store=False,
                    **cap,
                )
            message = completion.choices[0].message
        except TimeoutError:
            raise ModelFault("took too long to answer", retry_after=None) from None
        except openai.LengthFinishReasonError:
            raise ModelFault("was cut off") from None
        except openai.ContentFilterFinishReasonError:
            raise ModelFault("refused", retry_after=None) from None
        except openai.RateLimitError as error:
            raise ModelFault("is rate-limited", _retry_after(error)) from None
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            raise ModelFault("did not accept my key", retry_after=None) from None
        except openai.APIStatusError as error:
            retry = 1 if error.status_code >= 500 else None
            raise ModelFault(f"answered with error {error.status_code}", retry) from None
        except openai.APIConnectionError:
            raise ModelFault("can't be reached", retry_after=1) from None
        except (ValidationError, ValueError, TypeError, AttributeError, IndexError):
            raise ModelFault("gave a reply that I can't read") from None
        if message.parsed is None:
            raise (
                ModelFault("refused", None)
                if message.refusal
                else ModelFault("gave an empty reply")
            )
        return message.parsed


def _retry_after(error: openai.RateLimitError) -> float | None:
    header = error.response.headers.get("retry-after", "")
    seconds = float(header) if header.isdecimal() else 2
    return seconds if seconds <= LONGEST_RETRY_SECONDS else None
