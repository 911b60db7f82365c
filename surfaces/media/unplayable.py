from nora.errors import NoraError


class Unplayable(NoraError):
    """The message holds no address, since one may hold a password."""
