"""Serves repositories over git:// on loopback, through a relay that adds latency."""

import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue


def relay(source: socket.socket, sink: socket.socket, delay: float) -> None:
    """Each chunk arrives `delay` late, without holding up the ones behind it."""
    chunks: SimpleQueue[tuple[float, bytes]] = SimpleQueue()

    def deliver() -> None:
        with suppress(OSError):
            while (chunk := chunks.get())[1]:
                time.sleep(max(0, chunk[0] - time.monotonic()))
                sink.sendall(chunk[1])
            sink.shutdown(socket.SHUT_WR)

    threading.Thread(target=deliver, daemon=True).start()
    with suppress(OSError):
        while data := source.recv(1 << 16):
            chunks.put((time.monotonic() + delay, data))
    chunks.put((0, b""))


def serve(root: Path, round_trip: float) -> str:
    """Gives the URL under which `root`'s repositories lie."""
    listener = socket.create_server(("127.0.0.1", 0))

    def connect(client: socket.socket) -> None:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        time.sleep(round_trip)  # TCP's handshake
        ours, theirs = socket.socketpair()
        flags = ["--inetd", "--export-all", "--enable=receive-pack", "--log-destination=none", f"--base-path={root}"]
        daemon = subprocess.Popen(["git", "daemon", *flags], stdin=theirs, stdout=theirs)
        theirs.close()
        threading.Thread(target=relay, args=(client, ours, round_trip / 2), daemon=True).start()
        relay(ours, client, round_trip / 2)
        daemon.wait()

    def accept() -> None:
        while True:
            threading.Thread(target=connect, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return f"git://127.0.0.1:{listener.getsockname()[1]}"
