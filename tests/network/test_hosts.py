"""The list of hosts: as people write it, as they get it wrong, and as they edit it."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nora.errors import BadInput
from surfaces.network.hosts import MAX_ROWS, parse_address, read_hosts
from surfaces.network.surface import NetworkSurface


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("192.0.2.010", "192.0.2.10"),
        ("NAS.local", "nas.local"),
        ("nas:5000", "nas:5000"),
        ("https://nas.lan:5001/admin", "nas.lan:5001"),
        ("2001:db8::1", "2001:db8::1"),
        ("[2001:db8::1]:22", "[2001:db8::1]:22"),
        ("3dprinter", "3dprinter"),
    ],
)
def test_addresses_as_people_write_them(written, meant):
    assert str(parse_address(written)) == meant


@pytest.mark.parametrize(
    "written",
    [
        "192.0.2",
        "192.0.2.300",
        "12345",
        "0x7f",
        "0.0.0.0",
        "a b",
        "nas:0",
        "nas:99999",
        "a/24",
        "-f",
    ],
)
def test_what_the_resolver_would_misread_is_refused(written):
    with pytest.raises(ValueError, match="not an IP address or a host name"):
        parse_address(written)


@given(st.text(max_size=30) | st.text("a1.:[]/-%é", max_size=12))
def test_an_address_reads_back_as_itself_or_is_refused(text):
    try:
        address = parse_address(text)
    except ValueError:
        return
    assert parse_address(str(address))[:2] == address[:2]


def test_a_bad_row_hides_no_other(tmp_path):
    path = tmp_path / "hosts.csv"
    path.write_text("My hosts\n\nHostname;IP Address\nNAS;192.0.2.1\nodd;me:secret@nas\nTV;tv\n")
    rows, skipped, _ = read_hosts(path)
    assert list(rows) == ["NAS", "TV"]
    assert skipped == [f"{path}, line 5: an address cannot hold a login"]


def test_too_many_hosts_are_refused(tmp_path):
    path = tmp_path / "hosts.csv"
    path.write_text("name,address\n" + "".join(f"h{n},h{n}\n" for n in range(MAX_ROWS + 1)))
    with pytest.raises(BadInput, match="the limit is 2,000"):
        read_hosts(path)


async def soon(probe):
    async with asyncio.timeout(20):
        while not probe():
            await asyncio.sleep(0.01)


def test_edits_take_effect_unasked_and_a_broken_file_keeps_the_last_list(desk):
    path, draft = desk.home.root / "hosts.csv", desk.home.root / "draft"

    async def edit():
        surface = desk.attach(NetworkSurface)
        await surface.start()
        assert "hosts.csv" in desk.say("check the hosts")
        path.write_text("name,address\nNAS,127.0.0.1\n")
        await soon(lambda: surface.belief("hosts"))
        assert (await surface.ping("nas"))["ok"]

        draft.write_text("name,address\nNAS,192.0.2.7\n")
        draft.replace(path)
        await soon(lambda: surface.belief("hosts") == {"NAS": "192.0.2.7"})
        assert desk.say("what is the address of the NAS") == "The NAS is at 192.0.2.7."
        assert surface.belief("status/NAS") is None

        path.write_text("nonsense\n")
        await soon(lambda: surface.belief("problems"))
        assert surface.belief("hosts") == {"NAS": "192.0.2.7"}
        await surface.stop()

    asyncio.run(edit())


@pytest.mark.parametrize(
    ("settings", "files", "fault"),
    [
        ('[network]\nhosts = "gone.csv"', {}, "gone.csv: No such file"),
        ('[cameras]\ninventory = "f.yml"', {"f.yml": "streams:\n a: b: c\n"}, "f.yml, line 2: "),
    ],
)
def test_a_missing_or_malformed_file_stops_the_start(appliance, settings, files, fault):
    done = appliance(settings, files).command("run", "--no-audio", check=False, timeout=60)
    assert done.returncode != 0
    assert fault in done.stderr


@pytest.mark.parametrize(
    ("text", "hosts", "skipped", "unused"),
    [
        ("name,ip\nNAS,192.0.2.4 #ask pat, or sam", {"NAS": "192.0.2.4"}, "", ""),
        ('name,ip\n"NAS" ,"192.0.2.4"  # old', {"NAS": "192.0.2.4"}, "", ""),
        ("name,ip\nNAS,192.0.2.4,# old", {"NAS": "192.0.2.4"}, "", ""),
        ("ip,name\n192.0.2.4,printer #2  # old", {"printer #2": "192.0.2.4"}, "", "a comment"),
        ("name,ip,port\nNAS,192.0.2.4 # old,22/tcp", {"NAS": "192.0.2.4:22"}, "", ""),
        ("name,ip,notes,port\nNAS,nas,rack # A,22", {"NAS": "nas:22"}, "", '"notes" is not used'),
        ('name,ip\n# mine\n"#lab",lab', {"#lab": "lab"}, "", ""),
        ("name,ip\n#lab,192.0.2.4", {}, "", "line 2: a row that begins"),
        ("ip,name\n#192.0.2.4,lab", {}, "", "line 2: a row that begins"),
        ("TV,192.0.2.3\nname,ip\nNAS,nas", {"NAS": "nas"}, "line 1: it is above the header", ""),
        ("Made by,Sam\nname,ip\nNAS,nas", {"NAS": "nas"}, "", "line 1: what is above the header"),
        ("name,ip\nNAS,nas\nip,name\ntv,TV", {"NAS": "nas", "TV": "tv"}, "", "a new header"),
        ("name,ip\nmachine1,host1\nname,ip", {"machine1": "host1"}, "", ""),
        ('name,ip,\nA,a,"5\nB,b.lan,3"', {"A": "a"}, "line 3: it is inside a quot", "no heading"),
        ("name,ip,\nNAS,nas,22", {"NAS": "nas"}, "", "column 3 has no heading"),
        ("name,ip,Port 1,Port 2\nNAS,nas,22,80", {"NAS": "nas:22"}, "", '"Port 2" is not used'),
        ("name,ip,port,protocol\nDNS,dns,53,UDP", {"DNS": "dns"}, "", "only TCP ports"),
        ("name,ip,enabled\nNAS,nas,yes\nTV,tv,FALSE", {"NAS": "nas"}, "", "line 3: a row that"),
    ],
)
def test_each_line_and_column_is_used_or_named(tmp_path, text, hosts, skipped, unused):
    (path := tmp_path / "hosts.csv").write_text(text)
    table = read_hosts(path)
    assert {name: str(address) for name, address in table.rows.items()} == hosts
    assert [skipped in each for each in table.skipped] == [True] * bool(skipped)
    assert [unused in each for each in table.unused] == [True] * bool(unused)
