"""Where the tools are served and the pipeline is started: DSH, MCP clients, the system's scheduler."""

import os
import threading


class ProtocolStreams:
    """Takes stdin and stdout for a protocol of lines, so that no library or child process can write into it."""

    def __init__(self) -> None:
        self.input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        self._writing = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def write_line(self, line: bytes) -> None:
        with self._writing:
            self._output.write(line + b"\n")
            self._output.flush()
