"""Daytona's HTTP API on the loopback address. Its sandboxes run commands on this machine."""

import email
import json
import re
import shutil
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

MEMORY = {None: 1, "daytona-medium": 4, "daytona-large": 8}


@dataclass
class Machine:
    asked: dict
    state: str
    blocks: bool
    deleted: bool = False
    uploaded: list = field(default_factory=list)
    commands: list = field(default_factory=list)


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.machines = []
        self.first_state, self.can_block = "started", True
        self.faults = []
        """A pattern of a request, a status and a message. Each is the answer once."""

    def answer(self, request, body, kind):
        for fault in self.faults:
            if re.search(fault[0], request):
                self.faults.remove(fault)
                return fault[1], {"message": fault[2]}
        if request == "POST /sandbox":
            asked = json.loads(body)
            blocks = self.can_block and asked.get("networkBlockAll", False)
            self.machines.append(Machine(asked, self.first_state, blocks))
            return 200, self._describe(self.machines[-1])
        for machine in self.machines:
            name = machine.asked["name"]
            if name in request and not machine.deleted:
                if f"/toolbox/{name}" in request:
                    return 200, self._toolbox(machine, request, body, kind)
                if request.startswith("DELETE"):
                    machine.deleted = True
                    for path in machine.uploaded[:1]:
                        shutil.rmtree(path.partition("/.kit/")[0])
                return 200, self._describe(machine)
        return 404, {"message": "Not found"}

    def _describe(self, machine):
        name = machine.asked["name"]
        return {
            **dict.fromkeys(["id", "name", "organizationId", "user", "target"], name),
            "env": {},
            "labels": machine.asked["labels"],
            "public": False,
            "kvm": False,
            "cpu": 1,
            "gpu": 0,
            "disk": 3,
            "memory": MEMORY[machine.asked.get("snapshot")],
            "state": machine.state,
            "errorReason": "no runner",
            "networkBlockAll": machine.blocks,
            "toolboxProxyUrl": f"{self.url}/toolbox",
        }

    def _toolbox(self, machine, request, body, kind):
        if request.endswith("/bulk-upload"):
            form = email.message_from_bytes(f"Content-Type: {kind}\n\n".encode() + body)
            for part in filter(email.message.Message.get_filename, form.get_payload()):
                machine.uploaded.append(part.get_filename())
                Path(part.get_filename()).write_bytes(part.get_payload(decode=True))
        elif request.endswith("/bulk-download"):
            [path] = json.loads(body)["paths"]
            head = f'--end\r\nContent-Disposition: form-data; name="file"; filename="{path}"'
            return f"{head}\r\n\r\n".encode() + Path(path).read_bytes() + b"\r\n--end--\r\n"
        elif request.endswith("/exec"):
            command = json.loads(body)["command"]
            done = subprocess.run(command, shell=True, capture_output=True, text=True)
            machine.commands.append(done)
            return {"cmdId": str(len(machine.commands) - 1)}
        elif found := re.search(r"/command/(\d+)", request):
            done = machine.commands[int(found[1])]
            logs = {"stdout": done.stdout, "stderr": done.stderr, "output": ""}
            return {"id": found[1], "command": done.args, "exitCode": done.returncode, **logs}
        return {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = f"{self.command} {self.path.partition('?')[0]}"
        status, answer = self.server.answer(request, body, self.headers.get("Content-Type"))
        is_file = isinstance(answer, bytes)
        data = answer if is_file else json.dumps(answer).encode()
        self.send_response(status)
        kind = "multipart/form-data; boundary=end" if is_file else "application/json"
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_DELETE = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture
def service(ws, monkeypatch):
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        monkeypatch.setenv("DAYTONA_API_URL", server.url)
        monkeypatch.setenv("DAYTONA_API_KEY", "not-a-real-key")
        (ws.root / "skills.yaml").write_text("sandbox: {provider: daytona}")
        yield server
        ws.close()
        server.shutdown()
