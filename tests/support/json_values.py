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


def warped(value):
    """A good document with one part, at any depth, replaced by any JSON or left out."""
    if not (isinstance(value, dict | list) and value):
        return JSON
    if isinstance(value, list):
        return warped(dict(enumerate(value))).map(
            lambda parts: list(parts.values()) if isinstance(parts, dict) else parts
        )

    def at(key):
        changed = warped(value[key]).map(lambda part: value | {key: part})
        return changed | st.just({other: value[other] for other in value if other != key})

    return st.sampled_from(list(value)).flatmap(at)
