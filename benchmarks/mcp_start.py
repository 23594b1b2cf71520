"""From the start of `daymem mcp` to its list of tools, in units of S: python benchmarks/mcp_start.py [STORE]"""

import json
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS = 15
GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


def bare_start():
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import click, json"], check=True)
    return time.perf_counter() - start


def until_tools(command):
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as server:
        for method, params in (("initialize", GREETING), ("tools/list", {})):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline())
        assert reply["result"]["tools"]
        return time.perf_counter() - start


def main():
    with tempfile.TemporaryDirectory() as home:
        daymem = [sys.executable, "-m", "daymem", "--dsh-home", home]
        if sys.argv[1:]:
            command = [*daymem, "--data-dir", sys.argv[1], "mcp"]
        else:
            subprocess.run([*daymem, "demo", "--no-open"], cwd=home, check=True, capture_output=True)
            command = [*daymem, "--data-dir", home, "mcp", "--site", f"{home}/site"]
        times = [(bare_start(), until_tools(command)) for _ in range(ROUNDS)]
    bare, tools = map(statistics.median, zip(*times, strict=True))
    print(f"S = {bare:.3f} s; the list of tools after {tools:.3f} s = {tools / bare:.1f} S")


if __name__ == "__main__":
    main()
