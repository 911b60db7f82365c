"""Each conversation's own "it" and "that". The one writer of `notes/focus`."""

from nora.messages import ROOM, focus_key
from supervisor.beliefs import FOCUS_SECONDS, Beliefs, Focus

MAX_CONVERSATIONS = 500  # Within FOCUS_SECONDS. Past it, the one that was silent longest goes.


class Focuses:
    def __init__(self, beliefs: Beliefs) -> None:
        self._beliefs, self._cell = beliefs, beliefs.cell
        stored = self._cell.items(f"{focus_key(ROOM)}/")
        self._saved_at = {item.key: item.at for item in sorted(stored, key=lambda item: item.at)}
        self._load(ROOM)

    def turn_to(self, conversation: str) -> None:
        beliefs = self._beliefs
        erased = self._cell.changed_at(focus_key(conversation)) is None
        if erased or conversation != beliefs.conversation:
            self._load(conversation)
        beliefs.let_focus_lapse()

    def save(self) -> None:
        key, now = focus_key(self._beliefs.conversation), self._beliefs.now
        self._cell.put(key, self._beliefs.focus)
        self._saved_at.pop(key, None)
        while self._saved_at:
            oldest, at = next(iter(self._saved_at.items()))
            if now - at <= FOCUS_SECONDS and len(self._saved_at) < MAX_CONVERSATIONS:
                break
            del self._saved_at[oldest]
            self._cell.delete(oldest)
        self._saved_at[key] = now

    def _load(self, conversation: str) -> None:
        beliefs = self._beliefs
        focus = Focus.model_validate(self._cell.get(focus_key(conversation), {}))
        uninstalled = focus.match and focus.match.intent not in beliefs.skills.handlers
        beliefs.conversation, beliefs.focus = conversation, Focus() if uninstalled else focus
