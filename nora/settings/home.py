import re
from typing import Annotated, Literal, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, Field, SecretStr, field_validator, model_validator

from nora.settings import HomePath, Section, Table

_PORTS = {"mqtt": 1883, "tcp": 1883, "mqtts": 8883, "ssl": 8883}


def checked_topic(topic: object) -> str:
    """A wildcard or a control character in a published topic makes a broker hang up."""
    if not isinstance(topic, str) or not 0 < len(topic) <= 500:
        raise ValueError("a topic is text of 1 to 500 characters")
    if re.search("[+#]", topic) or not topic.isprintable() or topic.count("/") > 50:
        raise ValueError("a topic may not hold +, # or control characters, or 50 levels")
    return topic


Topic = Annotated[str, AfterValidator(checked_topic)]


class Address(NamedTuple):
    host: str
    port: int
    tls: bool
    username: str
    password: str


def address_of(url: str) -> Address:
    scheme, _, rest = url.strip().partition("://") if "://" in url else ("mqtt", "", url.strip())
    login, _, place = rest.rpartition("@")  # A password may itself hold @, / and #.
    username, _, password = login.partition(":")
    parts, scheme = urlsplit(f"//{place}"), scheme.lower()
    if scheme not in _PORTS or not re.fullmatch(
        r"[\w:-]{1,63}(\.[\w-]{1,63})*", parts.hostname or ""
    ):
        raise ValueError("write it as mqtt://host:1883, or mqtts://host:8883 for TLS")
    port, tls = parts.port or _PORTS[scheme], _PORTS[scheme] == 8883
    return Address(parts.hostname or "", port, tls, unquote(username), unquote(password))


class Declared(Table):
    name: str = Field(min_length=1, description="What it is called")
    kind: Literal["light", "switch", "fan", "cover", "lock", "scene", "sensor"] = Field(
        "switch", description="What it is"
    )
    room: str = Field("", description="Where it is")
    sort: str = Field("", description="Finer than the kind: `temperature`, `door`, `garage`")
    command_topic: Topic | None = Field(None, description="Where commands go")
    state_topic: Topic | None = Field(None, description="Where it reports")
    field: str = Field("", description="For JSON reports, the dotted path of the value")
    on: str = Field("ON", description="The payload for on, open or locked")
    off: str = Field("OFF", description="The payload for off, closed or unlocked")
    unit: str = Field("", description="A sensor's unit, such as °C")

    @model_validator(mode="after")
    def _has_a_topic(self) -> Self:
        if not self.state_topic and (self.kind == "sensor" or not self.command_topic):
            raise ValueError(f"{self.name} needs a state_topic or, to be switched, a command_topic")
        return self


class HomeSettings(Section):
    table = "home"

    broker: str = Field(
        "", repr=False, description="The household's broker: `mqtt://host`, or `mqtts://` for TLS"
    )
    username: str = Field("", description="The broker's login, unless it is in the address")
    password: SecretStr = Field(
        SecretStr(""), description="Its password; or the secret `NORA_HOME_PASSWORD`"
    )
    ca_file: HomePath | None = Field(None, description="For TLS: the authority to trust")
    certificate: HomePath | None = Field(None, description="For TLS: Nora's own certificate")
    key: HomePath | None = Field(None, description="For TLS: that certificate's key")
    allow: list[str] = Field(
        [],
        description="Guarded things that Nora may work after a yes or the PIN: names, or "
        "`locks`, `garage doors`, `gates`, `alarms`",
    )
    guard: list[str] = Field([], description="Other devices or scenes to treat like a lock")
    safe: list[str] = Field(
        [],
        description="Plugs and the like that a group word or a model may switch without asking. "
        "It also lifts a guard that came only from a name",
    )
    no_alerts: list[str] = Field(
        [], description="Smoke, gas, CO or leak sensors that should not alert, such as one for rain"
    )
    ignore: list[str] = Field([], description="Devices that Nora should know nothing of")
    rooms: dict[str, list[str]] = Field({}, description="Each room, with its devices' names")
    floors: dict[str, list[str]] = Field({}, description="Each floor, with its rooms")
    devices: list[Declared] = Field([], description="Devices on plain topics: `[[home.devices]]`")
    answer_seconds: float = Field(
        2.5, gt=0, le=10, description="How long a device has to report; a lock has four times that"
    )
    alert_seconds: float = Field(
        30, ge=1, le=300, description="Between two warnings of smoke, gas, CO or a leak"
    )
    travel_seconds: float = Field(
        60, gt=0, description="How long a blind or a door may show no progress before it has failed"
    )
    finished_seconds: float = Field(
        90, gt=0, description="How long an appliance must draw under 5 W to have finished"
    )
    discovery_prefix: Topic = Field("homeassistant", description="Home Assistant's prefix")
    frigate_prefix: Topic = Field("frigate", description="Frigate's topic prefix")
    zigbee_topics: list[Topic] = Field(
        ["zigbee2mqtt"],
        description="Zigbee2MQTT's base topics; any of up to four levels is found anyway",
    )
    appear: bool = Field(True, description="Show Nora as a device in Home Assistant")

    @field_validator("broker")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if url:
            address_of(url)
        return url

    @model_validator(mode="after")
    def _certificates_need_tls(self) -> Self:
        if self.broker and (self.ca_file or self.certificate) and not address_of(self.broker).tls:
            raise ValueError("a certificate is set, so the broker's address must begin mqtts://")
        return self
