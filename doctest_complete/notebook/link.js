// The page's part of %%complete. The kernel decides, in placing.py; this reads and edits cells,
// and puts live controls into the verdict. link.py is the other end.

const KEY = "doctest_complete";
const SLOT = "doctest-complete-slot";
const CLAIM_MILLISECONDS = 2000;

// ---- Cells ----

/** Jupyter does not promise this path. Without it, results are simply inserted. */
const notebookOf = (model) => model.widget_manager?.context?.model?.sharedModel;
const indexOf = (notebook, id) => notebook.cells.findIndex((cell) => cell.getId() === id);
const cellOf = (notebook, id) => notebook?.cells[indexOf(notebook, id)];
const plain = (text) => text.replace(/\r\n?/g, "\n").trimEnd();
const holds = (cell, text) => plain(cell.getSource()) === plain(text);

function codeCell(source, id, tag) {
  return { cell_type: "code", source, id, metadata: { trusted: true, ...(tag && { [KEY]: tag }) } };
}

/** Undo takes a tag back with its text. Under a later tag, an old result would read as an edit. */
function rewrite(cell, tag, text) {
  // Changes in quick succession would be undone as one.
  if (text !== undefined) cell.undoManager?.stopCapturing();
  cell.transact(() => {
    if (text !== undefined) cell.setSource(text);
    cell.setMetadata(KEY, tag);
  });
}

function readCells(notebook) {
  return (notebook?.cells ?? []).map((cell) => ({
    id: cell.getId(),
    cell_type: cell.cell_type,
    source: cell.cell_type === "code" ? cell.getSource() : "",
    metadata: { [KEY]: cell.getMetadata(KEY), nbgrader: cell.getMetadata("nbgrader") },
    queued: cell.executionState && cell.executionState === "running",
  }));
}

/** Several pages may show one notebook, and share its cells. The kernel names the one that edits. */
const connectionOf = (model) => model.widget_manager.kernel?.clientId;
const isNamed = (model) => model.get("page") === connectionOf(model);

function sendCells(model) {
  const cells = readCells(notebookOf(model));
  if (!model.get("looking") || !cells.length || !isNamed(model)) return;
  const reply = { status: "ok", value: "", token: model.get("token"), cells };
  model.widget_manager.kernel.sendInputReply(reply, {});
}

/** Returns whether the cell has the text. One that the user changed meanwhile is left alone. */
function writeResult(notebook, promptId, { result, inserted }, tag) {
  const { cell: id, before, text, keep, release } = result;
  const below = () => indexOf(notebook, promptId) + 1;
  const next = notebook.cells[below()];
  // A kernel that has not heard from this script sends a plain copy as well.
  if (inserted && next && next.getId() !== id && !next.getMetadata(KEY) && holds(next, text)) {
    notebook.deleteCell(below());
  }
  const cell = cellOf(notebook, id) ?? notebook.insertCell(below(), codeCell(text, id, tag));
  if (!holds(cell, text)) {
    if (before === null || !holds(cell, before)) return false;
    // In place, since Run All may have queued this cell, and a deleted one loses its output.
    if (keep) notebook.insertCell(indexOf(notebook, id), codeCell(keep));
    rewrite(cell, tag, text);
    // A step's output is its answer, which the old code gave.
    if (!tag.name) cell.setOutputs([]);
  }
  for (const other of release) cellOf(notebook, other)?.deleteMetadata(KEY);
  return true;
}

/** Moves a fix from the result cell into the cell that raised. Returns whether that has it. */
function mend(notebook, { cell: id, before, fix: fixId, text }) {
  const [cell, fix] = [cellOf(notebook, id), cellOf(notebook, fixId)];
  if (cell && fix && holds(cell, before) && holds(fix, text)) {
    cell.setSource(text);
    cell.setOutputs([]);
    notebook.deleteCell(indexOf(notebook, fixId));
  }
  return Boolean(cell) && holds(cell, text);
}

function applyEdit(notebook, prompt, edit, tag) {
  const isMended = !edit.mend || mend(notebook, edit.mend);
  if (isMended && edit.prompt && holds(prompt, edit.prompt.before)) {
    prompt.setSource(edit.prompt.after);
  }
  const isWritten = !edit.result || writeResult(notebook, prompt.getId(), edit, tag);
  const cell = edit.result && cellOf(notebook, edit.result.cell);
  for (const [key, value] of Object.entries(edit.marks ?? {})) {
    if (cell && !cell.getMetadata(key)) cell.setMetadata(key, value);
  }
  return {
    number: edit.number,
    prompt: !edit.prompt || holds(prompt, edit.prompt.after),
    cell: isMended && isWritten,
  };
}

const pageOf = (output) => [output.data?.["text/html"]].flat().join("");
const placeOf = (cell, token) =>
  cell.getOutputs?.().findIndex((output) => pageOf(output).includes(token)) ?? -1;

function setOutput(cell, start, end, data) {
  cell.updateOutputs(start, end, [{ output_type: "display_data", data, metadata: {} }]);
}

/** Brings the notebook in line with the kernel's state. A reloaded page does it all again. */
function keepNotebook(model) {
  let report, shown, waiting;
  /** A page that shares the named one's cells soon has its edit. One that was reloaded has not. */
  const claim = () => {
    const [notebook, { result, number }] = [notebookOf(model), model.get("edit")];
    const prompt = cellOf(notebook, model.get("cell_id"));
    const cell = result && cellOf(notebook, result.cell);
    const isShown = prompt?.getOutputs().some((o) => pageOf(o) === model.get("view")["text/html"]);
    const isCurrent = isShown && (!result || (cell && holds(cell, result.text)));
    if (prompt && number && !isCurrent) model.send({ page: connectionOf(model) });
  };
  return (isNamedAnew) => {
    if (!isNamed(model)) {
      clearTimeout(waiting);
      if (isNamedAnew !== true) waiting = setTimeout(claim, CLAIM_MILLISECONDS);
      return;
    }
    const [notebook, token] = [notebookOf(model), model.get("token")];
    const [edit, tag, view] = ["edit", "tag", "view"].map((name) => model.get(name));
    const prompt = cellOf(notebook, model.get("cell_id"));
    if (!prompt) return;
    if (edit.number && report?.number !== edit.number) {
      report = applyEdit(notebook, prompt, edit, tag);
    }
    const cell = cellOf(notebook, tag.cell);
    const isTagged = cell?.getMetadata(KEY)?.checksum === tag.checksum;
    if (cell && isTagged) rewrite(cell, tag);
    else if (cell && report?.cell && edit.result) cell.setMetadata(KEY, tag);
    const at = placeOf(prompt, token);
    if (view["text/html"] && (at >= 0 || (edit.number && !shown))) {
      const outputs = prompt.getOutputs();
      if (at < 0) setOutput(prompt, 0, outputs.length, view);
      else if (pageOf(outputs[at]) !== view["text/html"]) setOutput(prompt, at, at + 1, view);
      // Running a cell makes it trusted, which a reload forgets. All that it holds is ours.
      const { cells } = model.widget_manager.context.model;
      if (at < 0 || outputs.length === 1) cells.get(notebook.cells.indexOf(prompt)).trusted = true;
      shown = true;
    }
    if (edit.number) model.send({ report: { ...report, last: edit.last } });
  };
}

/** A pasted prompt brings the verdict along, and its buttons must not answer for the original. */
function disownCopies(model) {
  const token = model.get("token");
  for (const cell of notebookOf(model)?.cells ?? []) {
    const at = cell.getId() === model.get("cell_id") ? -1 : placeOf(cell, token);
    if (at < 0) continue;
    const output = cell.getOutputs()[at];
    const page = pageOf(output).replaceAll(token, "copy");
    setOutput(cell, at, at + 1, { ...output.data, "text/html": page });
  }
}

// ---- Controls ----

/** Keeps the kernel's controls in `slots()`, each of which names its part. */
function keepControls(model, slots) {
  const filled = new WeakMap();
  const draft = { text: "", focused: false };
  let status = { busy: false, text: "" };
  let home;
  const all = (selector) => slots().flatMap((slot) => [...slot.querySelectorAll(selector)]);

  const showStatus = () => {
    for (const button of all("button")) button.disabled = status.busy;
    // A box that is disabled would lose the focus.
    for (const box of all("textarea")) box.readOnly = status.busy;
    for (const stop of all("[data-action=stop]")) {
      Object.assign(stop, { disabled: false, hidden: !status.stoppable });
    }
    for (const line of all("[role=status]")) {
      const code = (text) => Object.assign(document.createElement("code"), { textContent: text });
      line.className = status.busy ? "" : "dc-bad";
      line.replaceChildren(...status.text.split("`").map((part, i) => (i % 2 ? code(part) : part)));
    }
  };
  const act = ({ action, turn, option }) => {
    if (action !== "stop" && status.busy) return;
    if (action !== "stop") status = { busy: true, text: "Working on it, once the kernel is free…" };
    home = document.activeElement?.closest(".jp-Cell");
    showStatus();
    const [cells, page] = [readCells(notebookOf(model)), connectionOf(model)];
    model.send({ action, turn, option, text: draft.text, cells, page, sent_at: Date.now() / 1000 });
  };
  const wire = (slot) => {
    for (const button of slot.querySelectorAll("button")) button.onclick = () => act(button.dataset);
    const box = slot.querySelector("textarea");
    if (!box) return;
    box.value = draft.text;
    if (draft.text || draft.focused) box.closest("details")?.setAttribute("open", "");
    if (draft.focused) box.focus({ preventScroll: true });
    box.onfocus = () => (draft.focused = true);
    // A box that is redrawn loses the focus too, and then hands it on.
    box.onblur = () => setTimeout(() => box.isConnected && (draft.focused = false));
    box.oninput = () => {
      draft.text = box.value;
      box.rows = Math.min(box.value.split("\n").length, 10);
    };
    box.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.stopPropagation(); // Shift+Enter would run the cell.
      if (event.shiftKey) return;
      event.preventDefault();
      act(box.dataset);
    };
  };
  /** The kernel has escaped this HTML. Where it has none, the slot's own words come back. */
  const fill = (controls = model.get("controls")) => {
    for (const slot of slots()) {
      const { still, live } = filled.get(slot) ?? { still: slot.innerHTML };
      const html = controls[slot.dataset.part];
      if (html === live) continue;
      filled.set(slot, { still, live: html });
      slot.innerHTML = html ?? still;
      wire(slot);
    }
    showStatus();
  };
  model.on("change:controls", () => fill());
  model.on("msg:custom", (message) => {
    status = message;
    if (!status.busy && !status.text) {
      Object.assign(draft, { text: "", focused: false });
      for (const box of all("textarea")) box.value = "";
    }
    showStatus();
    // The control that had the focus is gone, and the keyboard should still reach the notebook.
    if (!status.busy) setTimeout(() => document.activeElement === document.body && home?.focus());
  });
  fill();
  return fill;
}

/** The verdict is static HTML with slots. Jupyter may redraw it at any time. */
function fillSlots(model) {
  if (!customElements.get(SLOT)) {
    customElements.define(
      SLOT,
      class extends HTMLElement {
        connectedCallback() {
          queueMicrotask(() => document.dispatchEvent(new Event(SLOT)));
        }
      },
    );
  }
  let panel;
  let isLive = true;
  const panelOf = (slot) => slot.closest(".jp-NotebookPanel");
  const slots = () => {
    const found = [...document.querySelectorAll(`.dc-${model.get("token")} ${SLOT}`)];
    if (!panel?.isConnected) panel = found.length ? panelOf(found[0]) : null;
    // Any in another notebook were pasted there.
    return found.filter((slot) => panelOf(slot) === panel);
  };
  const fill = keepControls(model, slots);
  const redraw = () => isLive && (disownCopies(model), fill());
  document.addEventListener(SLOT, redraw);
  return () => {
    document.removeEventListener(SLOT, redraw);
    if (isLive) fill({});
    isLive = false;
  };
}

export default {
  initialize({ model }) {
    sendCells(model);
    const update = keepNotebook(model);
    for (const name of ["edit", "tag", "view"]) model.on(`change:${name}`, update);
    model.on("change:page", () => update(true));
    update();
    const withdraw = fillSlots(model);
    // Once the kernel is gone, what the verdict says for itself takes the controls' place.
    model.on("comm_live_update", withdraw);
    return withdraw;
  },
};
