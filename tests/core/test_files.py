import os
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nora.errors import BadInput
from nora.files import MAX_FILE_BYTES
from nora.redaction import redact
from nora.secrets import secret
from nora.settings import Settings, sections
from nora.settings.cameras import CamerasSettings
from nora.settings.voice import VoiceSettings
from nora.tables import read_named

CLEAN = {"NAS": "10.0.0.2", "Printer, upstairs": "printer.lan"}
any_fixture = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def read(tmp_path, content):
    path = tmp_path / "hosts.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    columns = {"name": [], "address": ["ip"]}
    return read_named(path, columns, "address", lambda row, _: row["address"])


@pytest.mark.parametrize(
    "text",
    [
        'name,address\nNAS,10.0.0.2\n"Printer, upstairs",printer.lan',
        "\ufeffName;Address\r\nNAS;10.0.0.2\r\nPrinter, upstairs;printer.lan\r\n",
        "IP\tNAME\r10.0.0.2\tNAS\r\t\rprinter.lan\tPrinter, upstairs\r",
        "sep=;\nMy hosts;;\n;;\n name ; address ;\nNAS ; 10.0.0.2;\n# old;x\n"
        "Printer, upstairs;printer.lan",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text)[:2] == (CLEAN, [])


def test_a_bad_row_is_reported_and_hides_no_other(tmp_path):
    table = read(tmp_path, 'name,address\n"a,1\nb,\nc,3,4\nd,4\nD,5\ne,6\n')
    assert table.rows == {"d": "4", "e": "6"}
    assert [re.search(r"line (\d)", fault)[1] for fault in table.skipped] == list("2346")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("NAS,10.0.0.2", "no header row"),
        ("name,address,name", "two columns"),
        (b"name,address\nB\xfcro,1", "line 2: this is not UTF-8"),
        (b"x" * (MAX_FILE_BYTES + 1), "larger than"),
    ],
    ids=range(4),
)
def test_an_unusable_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(tmp_path, content)


@any_fixture
@given(st.text('name,dsr;\t"\r\n#\0 é', max_size=60), st.booleans())
def test_no_table_crashes_the_reader(tmp_path, text, with_header):
    with suppress(BadInput):
        assert all(read(tmp_path, "name,address\n" * with_header + text).rows.values())


def test_settings_read_the_same_however_they_were_saved(home):
    home.create()
    text = '\ufeffRoom = "Study"\r\n[VOICE]\r\nEngine = "OpenAI"\r\nwake-word = "Hey Jarvis"\r\n'
    home.settings.write_bytes(f'{text}[Cameras]\r\ninventory = "c.csv"\r\ntimeout = "4"'.encode())
    loaded = Settings.load(home)
    voice, cameras = loaded.of(VoiceSettings), loaded.of(CamerasSettings)
    assert (loaded.room, voice.engine, voice.wake_word) == ("Study", "openai", "hey_jarvis")
    assert (cameras.inventory, cameras.timeout) == (home.root / "c.csv", 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[cameras]\n\ntimeuot = 3", "line 3: cameras.timeuot: .* did you mean timeout"),
        ("[camras]\ntimeout = 3", "line 1: camras: .* did you mean cameras"),
        ('[voice]\nroom = "study"', "line 2: .* belongs at the top"),
        ('inventory = "a.csv"', r"belongs under \[cameras\]"),
        ("[model]\ntimeout = 3\n[Cameras]\nTimeout = -1", "line 4: cameras.timeout: .* greater"),
        ('[model]\napi_key = "sk-123456789"', "secrets go in the environment"),
        ("\nroom = study", "line 2: .* quotes"),
        ("room = “study”", "line 1: .* straight quotes"),
        ('room =\u00a0"a"', "line 1: .* not a plain one"),
        ('room = "a"\nRoom = "b"', "room is set twice"),
        ('[cameras]\nrecorder = "http://nvr:5000"', "line 2: .* only its host name"),
        ("voice = 3", r"write \[voice\]"),
        ('[bus]\nbroker = "mqtt://10.0.0.2"', "needs TLS"),
        ("a = " + "[" * 5_000, "nested"),
        ("room = " + "9" * 5_000, "line 1"),
    ],
    ids=range(15),
)
def test_a_wrong_setting_is_named_with_its_line_and_cure(home, text, message):
    with pytest.raises(BadInput, match=message) as refusal:
        Settings(home, text)
    assert str(home.settings) in str(refusal.value) and "sk-123" not in str(refusal.value)


def test_a_settings_file_that_is_no_file_is_refused_without_hanging(home):
    home.create()
    os.mkfifo(home.settings)
    with pytest.raises(BadInput, match="not a file"):
        Settings.load(home)


KEYS = [f"{section.table}.{key}" for section in sections() for key in section.model_fields]
VALUES = [
    '""',
    '"~nobody-here/x"',
    '"\\u0000"',
    '"mqtt://["',
    '"mqtts://a:x"',
    "-1",
    "1e999",
    "nan",
]
VALUES += ["true", "[]", '[""]', "[[1]]", "{}", "{a = 1}", "[{a = 1}]", "{a = {}}", "07:00:00"]


@any_fixture
@given(st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES), max_size=20))
def test_no_value_of_any_setting_crashes(home, chosen):
    try:
        Settings(home, "\n".join(f"{key} = {value}" for key, value in chosen.items()))
    except BadInput as refusal:
        assert ", line " in str(refusal)


@any_fixture
@given(st.text("[]{}=\"'.,#\n\r\\ room1", max_size=40))
def test_no_text_crashes_the_settings(home, text):
    try:
        Settings(home, text)
    except BadInput as refusal:
        assert str(home.settings) in str(refusal)


@given(st.text("abc@/#%:?&", min_size=1).map("zq{}zq".format))
def test_no_password_in_a_url_survives_redaction(password):
    assert redact(f"rtsp://admin:{password}@cam/1 failed") == "rtsp://***@cam/1 failed"


def test_redaction_of_a_huge_text_ends():
    text = "://" * 500_000
    assert redact(text) == text


def test_a_credential_wins_over_the_environment_and_is_then_hidden(tmp_path, monkeypatch):
    monkeypatch.setenv("KETTLE_KEY", "from-the-environment")
    assert secret("KETTLE_KEY") == "from-the-environment"
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    (tmp_path / "secret_KETTLE_KEY").write_text("from-a-credential\n")
    assert secret("KETTLE_KEY") == "from-a-credential"
    assert redact("sent from-a-credential") == "sent ***"
    assert secret("TOASTER_KEY") is None
