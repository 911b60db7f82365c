import pytest

from nora.cell import Cell
from nora.home import Home
from nora.policy import OWNER
from tests.support.appliance import eventually
from tests.support.speech import LiveMicrophone

HOSTS = {"hosts.csv": "name,address\nmedia server,127.0.0.1\nprinter,127.0.0.2\n"}


class Talk(LiveMicrophone):
    """A person in the room with a real Nora."""

    def __init__(self, nora):
        super().__init__(nora)
        self.nora, self.cell = nora, Cell.open(Home(nora.home), OWNER)

    def remarks(self, who="nora"):
        return [e.value for e in self.cell.read("conversation") if e.value["who"] == who]

    def ask(self, *parts):
        """Say it, and return Nora's next whole line other than an acknowledgement."""
        before = len(self.remarks())
        self.spans = self.say(*parts)
        return self.next_line(before)

    def next_line(self, after):
        def lines():
            whole = (remark["text"] for remark in self.remarks()[after:] if not remark["cut_off"])
            return [text for text in whole if text != "One moment."]

        return eventually(lines, 40)[0]

    def until_speaking(self):
        eventually(lambda: self.cell.get("voice/state") == "speaking")

    def until_idle(self):
        eventually(lambda: self.cell.get("voice/state") == "idle", 40)

    def stored_bytes(self):
        return self.nora.stored().lower()


@pytest.fixture
def talk(appliance):
    made = []

    def start(settings="", files=HOSTS, **options):
        made.append(Talk(appliance(settings, files, **options)))
        return made[-1]

    yield start
    assert all("Traceback" not in one.nora.log for one in made), made[-1].nora.log
