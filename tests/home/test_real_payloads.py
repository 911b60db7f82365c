from tests.support.home_payloads import Trial
from tests.support.household import Household


def test_every_real_device_works_or_is_listed(appliance, shared_data, tmp_path):
    with Household(tmp_path / "broker") as home:
        nora = appliance(home.settings + 'allow = ["garage doors"]').start()
        tally = Trial(nora, home, shared_data / "mqtt").run()
    assert tally.unaccounted == []
    assert len(tally.working) > 300
    assert tally.failing == []
