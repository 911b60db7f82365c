"""Talk about the home. Every word of a request must be accounted for, or nothing is switched.

`catalogue` indexes the names; `targets` turns noun phrases into things; `wishes` reads what is
wanted of them; `orders` and `enquiries` read whole sentences; the rest pursue and reply.
"""

from supervisor.skills.home import hazards, hearing  # noqa: F401 (they register handlers)
from supervisor.skills.home.declaration import skill

__all__ = ["skill"]
