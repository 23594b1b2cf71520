"""Drives the real DSH runtime over its JSON-RPC."""

import base64
import itertools
import json
import os
import queue
import subprocess
import threading

from deepseek_harness_runtime import bundled_runtime_path


def model_environment(url):
    return {"DSH_TELEMETRY_DISABLED": "1", "DEEPSEEK_BASE_URL": url, "DEEPSEEK_API_KEY": "sk-scripted"}


def image_block(data):
    return {"type": "image", "data": base64.b64encode(data).decode(), "mimeType": "image/png"}


class Runtime:
    """It inherits the test's own HOME and DSH_HOME."""

    def __init__(self, cwd, url, model="deepseek-flash", profile="sdk"):
        self._inbox, self._ids, self._log = queue.Queue(), itertools.count(1), []
        self.process = subprocess.Popen(
            [bundled_runtime_path(), "--profile", profile],
            cwd=cwd,
            env=os.environ | model_environment(url),
            encoding="utf-8",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        threading.Thread(target=self._pump, daemon=True).start()
        try:
            self.call("initialize", cwd=str(cwd), provider="deepseek-official", model=model)
        except BaseException:
            self.process.kill()
            raise

    def _pump(self):
        for line in self.process.stdout:
            self._inbox.put(json.loads(line)) if line.startswith("{") else self._log.append(line)
        self._inbox.put(None)

    def _until(self, wanted):
        while message := self._inbox.get(timeout=90):
            if wanted(message):
                return message
        raise AssertionError("DSH exited:\n" + "".join(self._log))

    def _send(self, method, **params):
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return request["id"]

    def call(self, method, **params):
        number = self._send(method, **params)
        reply = self._until(lambda message: message.get("id") == number)
        assert "error" not in reply, reply

    def turn(self, session, *content):
        blocks = [{"type": "text", "text": part} if isinstance(part, str) else part for part in content]
        self._send("session/prompt", sessionId=session, contentBlocks=blocks)

        def ends(message):
            params = message.get("params", {})
            return params.get("sessionId") == session and params.get("event", {}).get("type") == "turn/end"

        assert self._until(ends)["params"]["event"]["data"]["reason"]["kind"] == "completed"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            if self.process.poll() is None:
                self.call("shutdown")
                self.process.wait(20)
        finally:
            self.process.kill()
            self.process.wait()
