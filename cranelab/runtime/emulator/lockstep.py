"""A team's own stack runs a scenario. The clock moves only when the stack has finished a tick."""

import asyncio
import itertools
import math
import socket
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from cranelab.core.signals import Phase, Tick
from cranelab.hil.protocols.registry import DEFAULT_SERVED, ServedProtocol
from cranelab.results import folder as folders
from cranelab.results.recording import Recorder
from cranelab.results.result import Result
from cranelab.runtime.emulator.crane import ServedCrane
from cranelab.runtime.emulator.feeds import Feeds, lockstep_rig_keys
from cranelab.runtime.emulator.handshake import Breach, Handshake, Left
from cranelab.runtime.emulator.rig_file import LOOPBACK, RIG
from cranelab.runtime.emulator.stack import Stack
from cranelab.scenarios import Scenario
from cranelab.scenarios.document import as_yaml
from cranelab.scenarios.rig import Rig
from cranelab.sim.scene import RendererChoice
from cranelab.sim.truth import Truth

_TO_REST_S = 5.0  # for the hoist, after a stack has left during the lift
_UNUSED_PORT = 1  # the map comes before the server, which takes any free port


class StackFailed(Exception):
    """The stack did not keep to the lockstep. The message says how, and ends with its output."""


def fly_with_command(
    scenario: Scenario,
    command: Sequence[str],
    *,
    cwd: Path,
    protocol: ServedProtocol = DEFAULT_SERVED,
    renderer: RendererChoice = "mesa",
    stall_timeout_s: float = 60.0,
    recording: Path | None = None,
    log: Path | None = None,
    on_progress: Callable[[], None] = lambda: None,
) -> Result:
    """Raises `StackFailed`, `InputError` or `MachineError`. Nothing is left running.

    `recording` and `log`, which takes the stack's output, are written for a failed stack too.
    """
    rig = Rig.model_validate(lockstep_rig_keys(scenario, protocol, LOOPBACK, _UNUSED_PORT))
    with ExitStack() as held:
        crane = ServedCrane(scenario, rig)
        held.callback(crane.sim.close)
        scratch = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="cranelab-")))
        feeds = Feeds(scenario, crane, scratch, renderer, held)
        listener = held.enter_context(socket.create_server((LOOPBACK, 0)))

        async def run_stack() -> Result:
            crane.show()  # it may read the drives before it joins the lockstep
            async with crane.server(LOOPBACK, any_port=True) as port:
                keys = lockstep_rig_keys(scenario, protocol, LOOPBACK, port)
                with folders.writing(scratch / RIG):
                    folders.write_new(scratch / RIG, as_yaml(keys))
                placeholders = {
                    "rig": str(scratch / RIG),
                    "host": LOOPBACK,
                    "drives_port": str(port),
                    "lockstep_port": str(listener.getsockname()[1]),
                }
                stack = Stack(command, cwd, placeholders, scratch)
                link = Handshake(stack, stall_timeout_s, on_progress)
                with closing(link), _ending(stack, log, on_progress):
                    await link.accept(listener)
                    with _recorded(recording, scenario) as record:
                        result = await _move(crane, feeds, link, record, on_progress)
                    await link.end()
                    return result

        return asyncio.run(run_stack())


async def _move(
    crane: ServedCrane,
    feeds: Feeds,
    link: Handshake,
    record: Callable[[Tick, Truth], None],
    on_progress: Callable[[], None],
) -> Result:
    sim, started_s = crane.sim, time.perf_counter()
    left, left_s = None, math.inf
    crane.on_scored = record
    crane.begin_move()
    for number in itertools.count():
        crane.episode.begin_due()
        settling = crane.scorer.move_ended
        news, crane.observations = ([], ()) if left else feeds.arrivals(sim.now_s)
        try:
            if not left:
                await link.tick(number, sim.now_s, news)
        except Left as leaving:
            # It may count the move as done a little before the hoist has come to rest.
            if crane.inference.phase is not Phase.LIFT and not settling:
                raise
            left, left_s = leaving, sim.now_s
        crane.episode.act()
        on_progress()
        if crane.move_is_over:
            break
        if left and not settling and sim.now_s > left_s + _TO_REST_S:
            raise left
        sim.advance()
        crane.show()
    realtime_factor = sim.now_s / (time.perf_counter() - started_s)
    return crane.judged(realtime_factor=realtime_factor, renderer=feeds.renderer_name)


@contextmanager
def _ending(stack: Stack, log: Path | None, on_progress: Callable[[], None]) -> Iterator[None]:
    """The stack is ended first, so that a failure's message has all that it printed."""
    try:
        try:
            yield
        finally:
            stack.end(on_progress)
            if log:
                with folders.writing(log):
                    folders.write_new(log, stack.output.decode(errors="replace"))
    except Breach as breach:
        said = f"Its output ends:\n{stack.tail}" if stack.tail else "It printed nothing."
        raise StackFailed(f"the stack {breach}. {said}") from None


@contextmanager
def _recorded(path: Path | None, scenario: Scenario) -> Iterator[Callable[[Tick, Truth], None]]:
    if path is None:
        yield lambda tick, truth: None
        return
    with folders.writing(path), Recorder(path, scenario) as recorder:
        yield recorder.record
