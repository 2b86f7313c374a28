"""A stack that behaves as its argument says. It prints every line that it is sent."""

import hashlib
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

mode, host = sys.argv[1], os.environ["CRANELAB_HOST"]
if mode == "spawn":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sleepers = [subprocess.Popen(["sleep", "600"], start_new_session=own) for own in (False, True)]
    pids = [os.getppid(), os.getpid(), *(one.pid for one in sleepers)]
    Path("half").write_text(" ".join([os.environ["CRANELAB_RIG"], *map(str, pids)]))
    Path("half").rename("started")
if mode == "opcua":
    from asyncua.sync import Client

    client = Client(f"opc.tcp://{host}:{os.environ['CRANELAB_DRIVES_PORT']}", timeout=60)
    client.connect()
    index = client.get_namespace_index("urn:cranelab:emulator")

    def node(name):
        return client.get_node(f"ns={index};s={name}")

    def write(name, value):
        node(name).write_value(value, node(name).read_data_type_as_variant_type())


link = socket.create_connection((host, int(os.environ["CRANELAB_LOCKSTEP_PORT"])))
for line in link.makefile():
    print(line, end="", flush=True)
    kind, *words = line.split()
    if kind == "frame":
        data = Path(words[2]).read_bytes()
        print("picture", words[0], words[1], len(data), hashlib.sha256(data).hexdigest())
    if kind != "tick":
        continue
    tick = int(words[0])
    if mode == "opcua" and tick == 0:
        write("Trolley.Command", 0.1)
        write("Trolley.Forward", True)
        write("Trolley.Run", True)
    if mode == "opcua" and tick < 25:
        write("Heartbeat.Commander", tick + 1)
    if tick == 3:
        if mode in ("leave", "fail") or sys.argv[2:] == ["leave"]:
            sys.exit(7 * (mode == "fail"))
        if mode == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if mode == "flood":
            print("\x1b[31mnoise\0\n" * 300_000 + "last words")
            sys.exit(1)
        link_says = {"nonsense": b"\xff hello\n", "twice": b"done 2\n", "endless": b"x" * 5000}
        if mode in link_says:
            link.sendall(link_says[mode])
        if mode in ("spawn", *link_says):
            time.sleep(600)
    link.sendall(b"done %d\n" % tick)
if mode == "opcua":
    client.disconnect()
