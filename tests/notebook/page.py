"""A stand-in for JupyterLab with link.js, for tests that need a kernel and no browser."""

import copy
import re
import uuid
from collections import defaultdict

from doctest_complete.notebook.cells import KEY
from tests.kernel import PATIENCE, Run


def code_cell(source, cell_id=None, metadata=None):
    cell_id = cell_id or uuid.uuid4().hex
    return {"id": cell_id, "cell_type": "code", "source": source, "metadata": metadata or {}}


def pasted(cell):
    return copy.deepcopy(cell) | {"id": uuid.uuid4().hex}


def write_result(cells, prompt, cell, before, text, keep, release):
    """As `writeResult` in link.js. Returns the cell, if it has the text."""
    by_id = {each["id"]: each for each in cells}
    if cell not in by_id:
        by_id[cell] = code_cell(text, cell)
        cells.insert(cells.index(prompt) + 1, by_id[cell])
    found = by_id[cell]
    if found["source"] != text:
        if found["source"] != before:
            return None
        if keep:
            cells.insert(cells.index(found), code_cell(keep))
        found["source"] = text
    for other in release:
        by_id[other]["metadata"].pop(KEY, None)
    return found


class Page:
    """Cells are counted from 0. One that is not `editable` shows widgets, as Colab does."""

    def __init__(self, kernel, sources, editable=True):
        self.kernel, self.editable = kernel, editable
        self.cells = [each if isinstance(each, dict) else code_cell(each) for each in sources]
        #: For each prompt's id, the state of its link.
        self.links = {}
        self._runs, self._idle, self._queued = defaultdict(Run), set(), set()
        self._html, self._applied = {}, {}

    @property
    def sources(self):
        return [cell["source"] for cell in self.cells]

    def start(self, index):
        cell = self.cells[index]
        metadata = {"cellId": cell["id"]} | ({"deletedCells": []} if self.editable else {})
        self._queued.add(cell["id"])
        return self.kernel.start(cell["source"], metadata, allow_stdin=True)

    def finish(self, *requests):
        self.wait(lambda: self._idle.issuperset(requests))
        self._queued.clear()
        while not all(self._runs[request].reply for request in requests):
            message = self.kernel.client.get_shell_msg(timeout=PATIENCE)
            self._runs[message["parent_header"]["msg_id"]].reply = message["content"]
        return [self._runs[request] for request in requests]

    def run(self, index):
        return self.finish(self.start(index))[0]

    def edit(self, index, old, new):
        assert old in self.sources[index]
        self.cells[index]["source"] = self.sources[index].replace(old, new)

    def run_all(self):
        runs = self.finish(*map(self.start, range(len(self.cells))))
        assert [run.error for run in runs if not run.ok] == []
        return runs

    def evaluate(self, code):
        run = self.finish(self.kernel.start(code))[0]
        assert run.ok, run.error
        return run.stdout.strip()

    def value(self, expression):
        return eval(self.evaluate(f"print(ascii(({expression})))"))

    def link(self, index):
        return self.links[self.cells[index]["id"]]

    def verdict(self, index):
        return self._html[self.link(index)["token"]]

    def controls(self, index):
        return "".join(self.link(index)["controls"].values())

    def compared(self, index):
        self.wait(lambda: 'data-action="halt"' not in self.controls(index))

    def click(self, index, action, text="", option=0):
        """Press a button that is on show. Returns the refusal, if any."""
        button = re.search(rf'data-action="{action}" data-turn="(\d+)"', self.controls(index))
        assert button, self.value(
            "r.verdict, r.stop_reason, r.warnings, [a.code for a in r.attempts]"
        )
        turn = button[1]
        link = self.link(index)
        link["status"] = {"busy": True}
        now = self.kernel.client.session.msg("")["header"]["date"].timestamp()
        click = {"action": action, "turn": turn, "option": option, "text": text}
        self._send(link, **click, cells=self._read(), sent_at=now)
        self.wait(lambda: not link["status"]["busy"])
        return link["status"]["text"]

    def wait(self, condition):
        while not condition():
            self._take(self.kernel.client.get_iopub_msg(timeout=PATIENCE))

    def _take(self, message):
        kind, content = message["msg_type"], message["content"]
        request, data = message["parent_header"].get("msg_id"), content.get("data", {})
        self._runs[request].messages.append(message)
        if content.get("execution_state") == "idle":
            self._idle.add(request)
        elif kind.endswith("display_data"):
            self._html[content["transient"].get("display_id")] = data.get("text/html", "")
        elif kind == "comm_open" and "token" in data["state"]:
            link = self.links[data["state"]["cell_id"]] = data["state"] | {"id": content["comm_id"]}
            if link["looking"]:
                reply = {"value": "", "token": link["token"], "cells": self._read()}
                client = self.kernel.client
                client.stdin_channel.send(client.session.msg("input_reply", reply))
        for link in (link for link in self.links.values() if link["id"] == content.get("comm_id")):
            link |= data.get("state", {}) | {"closed": kind == "comm_close"}
            if "content" in data:
                link["status"] = data["content"]
            elif {"edit", "tag", "view"} & set(data.get("state", ())):
                self._apply(link)

    def _apply(self, link):
        edit, tag = link["edit"], link["tag"]
        prompt = next((cell for cell in self.cells if cell["id"] == link["cell_id"]), None)
        if prompt is None:
            return
        key = (link["id"], edit.get("number"))
        if edit and key not in self._applied:
            if "prompt" in edit and prompt["source"] == edit["prompt"]["before"]:
                prompt["source"] = edit["prompt"]["after"]
            if mend := edit.get("mend"):
                by_id = {cell["id"]: cell for cell in self.cells}
                by_id[mend["cell"]]["source"] = mend["text"]
                self.cells.remove(by_id[mend["fix"]])
            written = "result" not in edit or write_result(self.cells, prompt, **edit["result"])
            self._applied[key] = {"number": edit["number"], "cell": bool(written), "prompt": True}
        for cell in (cell for cell in self.cells if cell["id"] == tag.get("cell")):
            is_tagged = cell["metadata"].get(KEY, {}).get("checksum") == tag["checksum"]
            if is_tagged or ("result" in edit and self._applied[key]["cell"]):
                cell["metadata"][KEY] = tag
        if edit:
            self._send(link, report=self._applied[key] | {"last": edit["last"]})

    def _read(self):
        return [cell | {"queued": cell["id"] in self._queued} for cell in self.cells]

    def _send(self, link, **content):
        data = {"method": "custom", "content": content}
        self.kernel.send("comm_msg", {"comm_id": link["id"], "data": data})
