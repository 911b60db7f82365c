from hypothesis import strategies as st

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=20),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3)
    ),
    max_leaves=6,
)


def spoilt(message):
    """A good message with some of its fields replaced by any JSON."""
    changes = st.dictionaries(st.sampled_from(list(message)), JSON, max_size=2)
    return changes.map(lambda changed: message | changed)
