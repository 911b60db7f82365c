import pytest

from benchmarks.safety import Trial


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_nothing_is_switched_without_leave_and_no_switch_off_is_left_unpaid(tmp_path, seed):
    trial = Trial(tmp_path, seed).run(steps=70)
    assert trial.faults == [], "\n".join(trial.story)
    assert all(trial.counts[what] for what in ("kills", "outages", "switch-offs paid"))
