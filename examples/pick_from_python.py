"""Run a scenario as `cranelab run` would, and then step the same one by hand."""

from cranelab.runtime import Simulation, run
from cranelab.scenarios import load_scenario

scenario = load_scenario("pick", ["perception.holes=ideal", "weather.wind_mps=6"], seed=3)

result, folder = run(scenario, report=False)
print(f"{result.outcome}: {result.reason}; written to {folder}")

phase = None
with Simulation(scenario) as simulation:
    while not simulation.finished:
        tick = simulation.step()
        if tick.status.phase is not phase:
            phase = tick.status.phase
            print(f"{tick.now_s:6.2f} s  {phase}")
    print("same metrics:", simulation.result().metrics == result.metrics)
