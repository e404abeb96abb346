"""The comm that sidebars open in the kernel."""

import json
from functools import cache
from typing import Any

from comm.base_comm import BaseComm

from jupyter_skills.errors import ConflictError, SkillError
from jupyter_skills.notebook.runs import started_runs
from jupyter_skills.notebook.sidebar.jobs import reporting
from jupyter_skills.notebook.sidebar.protocol import (
    CallMessage,
    FailureMessage,
    FromKernel,
    ReplyMessage,
    ToKernel,
    encode,
)
from jupyter_skills.notebook.sidebar.publisher import Publisher
from jupyter_skills.notebook.sidebar.registry import handler


def connect(comm: BaseComm, message: dict[str, Any]) -> None:
    """Take on a comm that a page has opened, with its first message."""
    _connection(comm.target_name).add(comm, message)


class Connection:
    """Answers calls. Pages share a comm; there are two only if two pages opened one at once."""

    def __init__(self, target: str) -> None:
        self._target = target
        self._comms: dict[str, BaseComm] = {}
        self._publisher = Publisher(self._send)

    def add(self, comm: BaseComm, message: dict[str, Any]) -> None:
        self._comms[comm.comm_id] = comm
        comm.on_msg(self._receive)
        comm.on_close(lambda _: self._remove(comm))
        self._receive(message)

    def _remove(self, comm: BaseComm) -> None:
        del self._comms[comm.comm_id]

    def _send(self, message: FromKernel) -> None:
        for comm in list(self._comms.values()):
            comm.send(dict(message))

    def _receive(self, message: dict[str, Any]) -> None:
        data: ToKernel = message["content"]["data"]
        if data["kind"] == "hello":
            self._publisher.greet(data["server_root"])
            if runs := started_runs():
                runs.redraw()
        else:
            self._send(self._answer(data))

    def _answer(self, call: CallMessage) -> ReplyMessage | FailureMessage:
        try:
            result = json.loads(encode(self._result(call)))
        except KeyboardInterrupt:
            return FailureMessage(
                kind="failure", call=call["call"], error="Stopped", message="Stopped."
            )
        except (Exception, SystemExit) as error:  # a skill's code may raise any
            name = type(error).__name__
            message = str(error) if isinstance(error, SkillError) else f"{name}: {error}"
            return FailureMessage(kind="failure", call=call["call"], error=name, message=message)
        return ReplyMessage(kind="reply", call=call["call"], result=result)

    def _result(self, call: CallMessage) -> object:
        view, called = self._publisher.view, handler(call["method"])
        try:
            if call["workspace"] != view.id:
                raise ConflictError("The kernel has moved to another workspace meanwhile.")
            with reporting(call, self._target, self._send) as view.report:
                return called.answer(view, call["params"])
        finally:
            if called.changes_state:
                self._publisher.publish()


_connection = cache(Connection)
