"""A station that is silent while it is being rejoined is not said to be playing."""

from surfaces.media import player
from surfaces.media.surface import MediaSurface
from tests.support.everyday import web_server, write_sound


def test_a_station_that_has_dropped_out_is_told_so(household, tmp_path, monkeypatch):
    monkeypatch.setattr(player, "RETRY_SECONDS", (600,))
    # Without its first frames, which say how long it is.
    broadcast = write_sound(tmp_path / "a.mp3", 12, 700).read_bytes()[2_000:]
    with web_server(lambda *_: (200, broadcast)) as url:
        home = household(f'[media.stations]\n"Radio 4" = "{url}/live"', [MediaSurface])
        assert home.say("play radio four") == "Playing Radio 4."
        home.run_until(lambda: home.cell.get("world/media/now").get("fault"))
        assert home.say("what is playing") == (
            "Radio 4 has dropped out, and I'm trying to get it back."
        )
