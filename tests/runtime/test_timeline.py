from cranelab.core.signals import Phase
from cranelab.runtime.timeline import Entry, Timeline


def test_each_entry_begins_once_at_its_time_or_phase():
    timed, phased, never = [], [], []
    timeline = Timeline(
        [
            Entry(label="timed", begin=timed.append, at_s=0.5),
            Entry(label="phased", begin=phased.append, at_phase=Phase.DESCEND),
            Entry(label="never", begin=never.append, at_phase=Phase.LAND),
        ]
    )
    for now_s, phase in enumerate(["search", "align", "descend", "hold", "descend"]):
        timeline.begin_due(now_s, Phase(phase))
    assert (timed, phased, never) == ([1], [2], [])
    assert [entry.began_s for entry in timeline.entries] == [1, 2, None]
