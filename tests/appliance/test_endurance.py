"""Small versions of benchmarks/faults.py and benchmarks/soak.py."""

from benchmarks.faults import VICTIMS, fault_run, faults_among
from benchmarks.soak import soak, year


def test_killing_each_process_loses_nothing_and_repeats_nothing(tmp_path):
    fates, killed = fault_run(tmp_path, len(VICTIMS), seed=3)
    assert not faults_among(fates) and fates["done"]
    assert killed.total() == len(VICTIMS)


def test_requests_leave_no_descriptors_or_memory_behind(tmp_path):
    first, *_, last = soak(tmp_path, requests=120, samples=3, megabytes=1)
    assert last.descriptors <= first.descriptors + 8  # Retention may have the cell open.
    assert last.memory_mib < first.memory_mib + 30


def test_the_cell_stops_growing_once_history_ages_out(tmp_path):
    sizes = list(year(tmp_path, days=75, requests_a_day=4))
    assert sizes[5] < sizes[30] and max(sizes[35:]) < sizes[35] * 1.15
