from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nora.errors import CallFailed
from surfaces.workshop import reading
from surfaces.workshop.made import name_of


def test_the_signature_becomes_the_schema():
    code = "def run(host: Host, ports: list[int], loud: bool = False): pass"
    schema = reading.parameters(code).model_json_schema()
    assert schema["required"] == ["host", "ports"]
    assert schema["properties"]["host"]["format"] == "host"
    assert schema["properties"]["ports"]["items"] == {"type": "integer"}
    assert schema["properties"]["loud"]["default"] is False


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("x = 1", "exactly one `def run"),
        ("def run(:", "Line 1"),
        ("def run(x): pass", "Give x one of these types"),
        ("def run(x: exit()): pass", "Give x one of these types"),
        ("def run(x: int = exit()): pass", "default of x"),
        ("def run(x: int = 'many'): pass", "default of x"),
        ("def run(**more): pass", "plain named"),
        ("def run(__base__: str): pass", "cannot be called"),
        ("def run(name: str): call(name)", "write the effector's name out"),
        ("def run(): return " + "-" * 15_000 + "1", "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_code_is_refused_with_its_cause(code, cause):
    with pytest.raises(CallFailed, match=cause):
        reading.parameters(code)
        reading.effectors_used(code)


PIECES = ["a", "json", ":", "=", ",", "int", "list[Host]", "None", "[1]", "1e999", "b''", "*", "\0"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join) | st.text(max_size=20))
def test_any_signature_is_refused_or_can_be_announced(signature):
    with suppress(CallFailed):
        schema = reading.parameters(f"def run({signature}): pass").model_json_schema()
        assert schema["additionalProperties"] is False


@pytest.mark.parametrize("title", ["Zoë's check", "workshop.zoes_check", "zoes/+#check"])
def test_a_name_is_safe_in_a_topic(title):
    assert name_of(title) == "zoes_check"
