import math
import threading
import time
from contextlib import closing

import pytest

from cranelab.hil.poller import EXPIRED, Order, Poller
from cranelab.hil.protocols.driver.address import KeyAddress
from cranelab.hil.protocols.link import LinkError
from tests.hil.peers.processes import until

SPEED, POSITION, PULSE = (KeyAddress("crane", name) for name in "abc")
GO, STOP = {SPEED: 0.5}, {SPEED: 0.0}


class Bench:
    def __init__(self):
        self.values = {POSITION: 1.0, PULSE: 1.0}
        self.reads, self.written, self.closed = 0, [], False
        self.read_error = self.write_error = None

    def read(self, addresses):
        self.reads += 1
        if self.read_error:
            raise self.read_error
        return {address: self.values[address] for address in addresses}

    def write(self, values):
        self.written.append(values)
        if self.write_error:
            raise self.write_error

    def close(self):
        self.closed = True

    def let_it_read(self):
        wanted = self.reads + 3
        until(lambda: self.reads >= wanted)


def let_readings_fall_due(poller):
    for _ in range(3):
        until(lambda due_s=poller._due_s: poller._due_s > due_s)


@pytest.fixture
def bench():
    return Bench()


@pytest.fixture
def poller(bench):
    with closing(Poller(bench, [POSITION], None)) as poller:
        until(lambda: poller.sample)
        yield poller


def test_it_writes_once_for_each_order_and_never_unasked(bench, poller):
    poller.post(None)
    bench.let_it_read()
    assert bench.written == []
    poller.post(Order(GO, STOP, math.inf))
    bench.let_it_read()
    assert bench.written == [GO]


def test_an_order_that_is_too_old_becomes_its_stop(bench, poller):
    poller.post(Order(GO, STOP, time.monotonic() - 0.001))
    until(lambda: poller.failure)
    poller.close()
    assert bench.written == [STOP, STOP]


def test_an_order_that_is_not_renewed_is_followed_by_its_stop_and_then_by_silence(bench, poller):
    poller.post(Order(GO, STOP, time.monotonic() + 0.5))
    until(lambda: bench.written == [GO, STOP])
    reads = bench.reads
    poller.post(Order(GO, STOP, math.inf))
    until(lambda: bench.written == [GO, STOP, STOP])
    let_readings_fall_due(poller)
    assert (poller.failure, bench.reads) == (EXPIRED, reads)


@pytest.mark.parametrize("error", [LinkError("no reply"), KeyError("no reply")])
def test_after_a_failure_it_sends_only_stops_and_believes_nothing(bench, poller, error):
    poller.post(Order(GO, STOP, math.inf))
    until(lambda: bench.written)
    bench.read_error = error
    until(lambda: bench.written == [GO, STOP])
    last, reads = poller.sample, bench.reads

    bench.read_error = None
    poller.post(Order(GO, STOP, math.inf))
    until(lambda: len(bench.written) == 3)
    let_readings_fall_due(poller)
    assert bench.written == [GO, STOP, STOP]
    assert "no reply" in poller.failure
    assert (poller.sample, bench.reads) == (last, reads)


def test_closing_with_an_order_still_running_sends_its_stop(bench, poller):
    poller.post(Order(GO, STOP, time.monotonic() + 60))
    until(lambda: bench.written)
    poller.close()
    until(lambda: bench.closed)
    assert bench.written == [GO, STOP]


def test_a_link_that_was_never_commanded_is_not_written_when_it_fails(bench, poller):
    bench.read_error = LinkError("no reply")
    until(lambda: poller.failure)
    poller.close()
    until(lambda: bench.closed)
    assert bench.written == []


@pytest.mark.parametrize("error", [LinkError("no reply"), KeyError("no reply")])
def test_a_stop_that_fails_is_tried_again_with_the_next_order(bench, poller, error):
    bench.write_error = error
    poller.post(Order(GO, STOP, math.inf))
    until(lambda: bench.written == [GO, STOP])
    poller.post(Order(GO, STOP, math.inf))
    until(lambda: bench.written == [GO, STOP, STOP])


def test_the_last_order_goes_out_however_closely_closing_follows(bench, poller):
    class Overtaken(threading.Condition):
        """The order and the closing both come just as the poller has let go of its lock."""

        def __exit__(self, *exception):
            super().__exit__(*exception)
            if threading.current_thread() is poller._thread and not poller._closing:
                poller._order, poller._closing = Order(STOP, STOP, math.inf), True

    with poller._news:
        poller._news.__class__ = Overtaken
    until(lambda: bench.closed)
    assert bench.written == [STOP]


def test_a_reading_is_as_old_as_the_last_change_of_the_plcs_counter(bench):
    with closing(Poller(bench, [POSITION, PULSE], PULSE)) as poller:
        bench.let_it_read()
        assert poller.sample.measured_s == -math.inf
        bench.values[PULSE] = 2.0
        changed_s = until(lambda: max(poller.sample.measured_s, 0))
        bench.let_it_read()
        assert poller.sample.measured_s == changed_s
        bench.values[PULSE] = math.nan  # which differs even from itself
        bench.let_it_read()
        assert poller.sample.measured_s == changed_s
