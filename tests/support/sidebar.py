"""A page's end of the sidebar's comm, on a real kernel and with no browser."""

import uuid


class Sidebar:
    def __init__(self, client, server_root=""):
        self.client = client
        self.comm_id = uuid.uuid4().hex
        self.state = {}
        self.updates = []
        """The names of the parts, and the paths of the rows, in each update so far."""
        self.progress = []
        self._answers = {}
        self._send("comm_open", {"kind": "hello", "server_root": str(server_root)})
        self.until(lambda state: state)

    def until(self, condition):
        """Take in messages until the state meets the condition."""
        while not condition(self.state):
            content = self.client.get_iopub_msg(timeout=60)["content"]
            if content.get("comm_id") != self.comm_id:
                continue
            data = content["data"]
            if data["kind"] == "progress":
                self.progress.append(data["progress"])
            elif "call" in data:
                self._answers[data["call"]] = data
            else:
                self.state |= data["parts"]
                rows = {row["path"]: row for row in data.get("rows", ())}
                self.state["skills"] = [rows.get(row["path"], row) for row in self.state["skills"]]
                self.updates.append({*data["parts"], *rows})

    def call(self, method, workspace=None, **params):
        """Return the kernel's whole answer."""
        return self.answer(self.start(method, workspace, **params))

    def ask(self, method, **params):
        """Return the result of a call, which must succeed."""
        answer = self.call(method, **params)
        assert answer["kind"] == "reply", answer
        return answer["result"]

    def start(self, method, workspace=None, **params):
        """Send a call, and return its id."""
        call = uuid.uuid4().hex
        workspace = workspace or self.state["workspace"]["id"]
        job = {"label": "Working", "name": "", "path": params.get("path", "")}
        data = {"call": call, "workspace": workspace, "method": method, "params": params}
        self._send("comm_msg", {"kind": "call", "job": job, **data})
        return call

    def answer(self, call):
        self.until(lambda _: call in self._answers)
        return self._answers[call]

    def _send(self, kind, data):
        content = {"comm_id": self.comm_id, "target_name": "jupyter-skills", "data": data}
        self.client.shell_channel.send(self.client.session.msg(kind, content))


def descriptions(state):
    return {skill["name"]: skill["description"] for skill in state["skills"]}
