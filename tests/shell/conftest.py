import pytest

from tests.support.appliance import Appliance, free_port
from tests.support.model_server import ModelServer, step

SETTINGS = """
[display]
port = {port}

[governor]
cycles = 3
blocked_seconds = 3

[shell]
enabled = true
folders = ["{folder}"]

[shell.commands]
"restart the media server" = "echo once >> {root}/restarts; echo restarted"
"break the build" = {{ run = "echo no such target; exit 3", confirm = false }}
"show the environment" = {{ run = "env", confirm = false }}
"tidy up" = {{ run = "{root}/tidy", confirm = false }}
"log in" = {{ run = "read -sp Password:", confirm = false }}
"name the backup" = {{ run = "read -p 'Name: '", confirm = false }}
"start the server" = {{ run = "{root}/serve", confirm = false }}
"count along" = {{ run = "{root}/count", confirm = false }}
"sync the photos" = {{ run = "{root}/sync", confirm = false }}
"""
SCRIPTS = {
    "tidy": """echo once >> tidied
        for n in 1 2; do read -p 'Delete it? [y/N] ' a; echo $a >> answers; done""",
    "count": "while :; do echo . >> counted; sleep 0.02; done & echo $! > count.pid; wait",
    "sync": "echo $$ > sync.pid; until [ -e mounted ]; do echo waiting; sleep 0.1; done",
    "serve": "(sleep 0.3; touch served) &",
}


@pytest.fixture(scope="module")
def model():
    with ModelServer(step()) as server:
        yield server


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("shell")


@pytest.fixture(scope="module")
def nora(root, model):
    """Its home is inside the folder that it may read, as with `folders = ["~"]`."""
    folder = root / "shared"
    folder.mkdir()
    (folder / "notes.txt").write_text("milk\neggs\n")
    (folder / ".netrc").write_text("password hunter2")
    for name, script in SCRIPTS.items():
        (root / name).write_text(f"#!/bin/bash\ncd {root}\n{script}\n")
        (root / name).chmod(0o755)
    settings = SETTINGS.format(port=free_port(), folder=folder, root=root) + model.settings
    with Appliance(folder / "home", settings, environment={"OPENAI_API_KEY": "hunter2"}) as running:
        yield running.start()


@pytest.fixture
def client(nora):
    with nora.client() as connected:
        yield connected
