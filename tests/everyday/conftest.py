from contextlib import ExitStack

import pytest

from tests.support.everyday import Everyday


@pytest.fixture
def household(tmp_path):
    """Makes one on a Monday at 9 PM: `household(settings, surfaces)`."""
    with ExitStack() as made:
        yield lambda *args, **options: made.enter_context(Everyday(tmp_path, *args, **options))
