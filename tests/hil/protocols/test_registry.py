"""What the registry promises of every protocol, and of the libraries behind them."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from cranelab.hil.links import link_config
from cranelab.hil.protocols.registry import PROTOCOLS

ROOT = Path(__file__).parents[3]
MODBUS = {"address_base": 1, "word_order": "low-first"}
SECTIONS = [
    {"protocol": "modbus-tcp", "host": "127.0.0.1", "port": 1502, **MODBUS},
    {"protocol": "modbus-rtu", "device": "tty", "baud": 9600, "parity": "odd", "stop_bits": 1}
    | MODBUS,
    {"protocol": "opcua", "url": "opc.tcp://127.0.0.1:4840", "security": "none"},
    {"protocol": "driver", "kind": "Winch", "params": {"key": "not a tag"}},
]


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section["protocol"])
def test_a_link_is_stored_as_it_was_written_and_can_go_to_another_process(section):
    config = pickle.loads(pickle.dumps(link_config(section)))
    assert config.model_dump(exclude_none=True) == section | {"timeout_ms": 60}


def test_a_protocol_may_be_in_capitals_and_another_ones_key_may_be_left_empty():
    assert link_config(SECTIONS[2] | {"protocol": "OPCUA", "port": None}) == link_config(
        SECTIONS[2]
    )


def test_each_folder_has_the_modules_that_the_registry_calls():
    for protocol in PROTOCOLS.values():
        assert callable(protocol.module("client").open_link)
        if protocol.is_served:
            assert callable(protocol.module("layout").layout)
            assert callable(protocol.module("server").serve)


def test_the_command_line_a_simulation_and_a_rig_file_load_no_protocols_library():
    code = (
        "import sys, cranelab.cli.main, cranelab.runtime, cranelab.runtime.emulator.lockstep\n"
        "from cranelab.scenarios.rig_loading import load_rig\n"
        "load_rig('examples/rig-plc.yaml'), load_rig('examples/rig-bench.yaml')\n"
        "print({'pymodbus', 'asyncua'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT) == "set()\n"
