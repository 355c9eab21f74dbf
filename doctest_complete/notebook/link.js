// The front end's part of %%complete: it keeps one result cell, and asks the question.
// link.py is the other end. Whatever comes from the kernel is set as text, never as markup.

const KEY = "doctest_complete";
const SLOT = "doctest-complete-answer";
const COPY_WAIT_MS = 30_000;

// ---- Cells ----

/** The same checksum as in cells.py. */
function checksum(source) {
  const text = source.replace(/\r\n?/g, "\n");
  let end = text.length;
  while (end > 0 && " \t\n".includes(text[end - 1])) end--;
  let crc = ~0;
  for (const byte of new TextEncoder().encode(text.slice(0, end))) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return (~crc >>> 0).toString(16).padStart(8, "0");
}

const holds = (cell, text) => checksum(cell.getSource()) === checksum(text);
const indexOf = (notebook, id) => notebook.cells.findIndex((cell) => cell.getId() === id);

/** Jupyter does not promise this path. Without it, results are simply inserted. */
const notebookOf = (model) => model.widget_manager?.context?.model?.sharedModel;

/** The prompt's result cell. Pasted cells get new ids, so the next one may match by name. */
function findResult(notebook, tag) {
  const tagOf = (cell) => {
    const found = cell?.getMetadata(KEY);
    return found?.version === tag.version ? found : undefined;
  };
  const next = notebook.cells[indexOf(notebook, tag.prompt) + 1];
  if (tagOf(next)?.name === tag.name) return next;
  const below = notebook.cells.slice(indexOf(notebook, tag.prompt) + 1);
  return [...below, ...notebook.cells].find((cell) => tagOf(cell)?.prompt === tag.prompt);
}

/** The cell that `set_next_input` made, if it has come. */
function findCopy(notebook, tag, text) {
  const index = indexOf(notebook, tag.prompt);
  const next = index < 0 ? undefined : notebook.cells[index + 1];
  return next && !next.getMetadata(KEY) && holds(next, text) ? next : undefined;
}

const remove = (notebook, cell) => notebook.deleteCell(indexOf(notebook, cell.getId()));

/** The kernel cannot know that this script runs, so it always sends a plain copy as well. */
function removeCopyWhenItComes(notebook, tag, text) {
  const stop = () => notebook.changed.disconnect(look);
  const look = (_, change) => {
    if (!change.cellsChange) return;
    queueMicrotask(() => {
      const copy = findCopy(notebook, tag, text);
      if (!copy) return;
      stop();
      remove(notebook, copy);
    });
  };
  notebook.changed.connect(look);
  setTimeout(stop, COPY_WAIT_MS);
}

/** Returns "written", "edited" (the user's version stays) or "none". */
function writeResult(notebook, { text, metadata, replace, inserting, beside_edited }) {
  const tag = metadata[KEY];
  if (inserting) removeCopyWhenItComes(notebook, tag, text);
  const copy = inserting && findCopy(notebook, tag, text);
  // The copy would hide a result cell that is known only by its place.
  const copyId = copy && copy.getId();
  const others = { cells: notebook.cells.filter((cell) => cell.getId() !== copyId) };
  let cell = findResult(others, tag);
  if (cell && copy) remove(notebook, copy);
  if (cell && !replace) return "none";
  if (cell && checksum(cell.getSource()) !== cell.getMetadata(KEY).checksum && !holds(cell, text)) {
    if (!beside_edited) return "edited";
    cell.deleteMetadata(KEY);
    cell = undefined;
  } else if (!cell) {
    cell = copy;
  }
  // Change it in place: Run All may have queued it, and a deleted cell loses its output.
  cell ||= notebook.insertCell(indexOf(notebook, tag.prompt) + 1, {
    cell_type: "code",
    source: text,
    metadata: { trusted: true },
  });
  if (!holds(cell, text)) cell.setSource(text);
  cell.setMetadata(KEY, tag);
  return "written";
}

function applyEdit(model) {
  const [notebook, edit] = [notebookOf(model), model.get("edit")];
  if (!edit.metadata) return;
  const prompt = notebook?.cells[indexOf(notebook, model.get("cell_id"))];
  const report = { cell: edit.inserting ? "written" : "none", prompt: false };
  if (prompt && edit.prompt) {
    if (holds(prompt, edit.prompt.before)) prompt.setSource(edit.prompt.after);
    report.prompt = holds(prompt, edit.prompt.after);
  }
  if (prompt && edit.text) report.cell = writeResult(notebook, edit);
  model.send({ report });
}

/** A reloaded page no longer routes display updates to the cell. */
function applyView(model) {
  const [notebook, data] = [notebookOf(model), model.get("view")];
  const prompt = notebook?.cells[indexOf(notebook, model.get("cell_id"))];
  const pages = (prompt?.getOutputs() ?? []).map((output) => [output.data?.["text/html"]].flat());
  const index = pages.findIndex((page) => page.join("").includes(model.get("token")));
  if (index >= 0 && pages[index].join("") !== data["text/html"]) {
    prompt.updateOutputs(index, index + 1, [{ output_type: "display_data", data, metadata: {} }]);
  }
}

// ---- The question ----

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** What a button says: of a traceback, only the exception. */
function caption(output) {
  if (output.startsWith("Traceback (")) return `raises ${output.trim().split("\n").at(-1)}`;
  return output || "None";
}

function buildForm(model) {
  const { call, options } = model.get("question");
  const status = element("p", { role: "status" });
  const box = element("textarea", {
    rows: 1,
    placeholder: "Another value, or an exception",
    ariaLabel: `What ${call} should give`,
    spellcheck: false,
  });
  const stop = element("button", { type: "button", onclick: () => model.send({ stop: true }) });
  stop.append("Stop");
  const show = ({ busy, text, stoppable }) => {
    for (const control of [...buttons, box, send]) control.disabled = busy;
    if (stoppable) other.append(stop);
    else stop.remove();
    status.className = busy ? "" : "dc-bad";
    const parts = text.split("`");
    status.replaceChildren(...parts.map((part, i) => (i % 2 ? element("code", {}, part) : part)));
  };
  const answer = (output) => {
    show({ busy: true, text: "Checking the candidates, as soon as the kernel is free…" });
    model.send({ call, answer: output });
  };
  const submit = () => {
    if (box.value.trim()) answer(box.value);
    else show({ busy: false, text: "Type a value, such as [1, 2], or an exception's name." });
  };
  box.oninput = () => (box.rows = Math.min(box.value.split("\n").length, 10));
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.stopPropagation(); // Shift+Enter would run the cell.
    if (event.shiftKey) return;
    event.preventDefault();
    submit();
  };
  const buttons = options.map(({ output, votes }) =>
    element(
      "button",
      { type: "button", onclick: () => answer(output) },
      element("code", {}, caption(output)),
      votes ? element("small", {}, votes === 1 ? "1 vote" : `${votes} votes`) : "",
    ),
  );
  const send = element("button", { type: "button", onclick: submit }, "Answer");
  const other = element("span", {}, box, send);
  const form = element("div", { className: "dc-form" }, ...buttons, other, status);
  return Object.assign(form, { show });
}

/** Keeps a form for the open question in each of `places()`. */
function keepForms(model, places) {
  const forms = () => places().flatMap((place) => [...place.querySelectorAll(".dc-form")]);
  const clear = () => forms().forEach((form) => form.remove());
  const fill = () => {
    if (!model.get("question").call) return;
    for (const place of places()) {
      if (!place.querySelector(".dc-form")) place.prepend(buildForm(model));
    }
  };
  model.on("change:question", () => (clear(), fill()));
  model.on("msg:custom", (status) => forms().forEach((form) => form.show(status)));
  fill();
  return { fill, clear };
}

/** The verdict is static HTML with a slot for the form. Jupyter may redraw it at any time. */
function fillSlots(model) {
  if (!customElements.get(SLOT)) {
    customElements.define(
      SLOT,
      class extends HTMLElement {
        connectedCallback() {
          document.dispatchEvent(new Event(SLOT));
        }
      },
    );
  }
  const slots = () => [...document.querySelectorAll(`.dc-${model.get("token")} ${SLOT}`)];
  const { fill, clear } = keepForms(model, slots);
  document.addEventListener(SLOT, fill);
  return () => {
    document.removeEventListener(SLOT, fill);
    clear();
  };
}

export default {
  initialize({ model }) {
    model.on("change:edit", () => applyEdit(model));
    model.on("change:view", () => applyView(model));
    applyEdit(model);
    if (!model.get("in_verdict")) return;
    const withdraw = fillSlots(model);
    // Once the kernel is gone, the lines to paste take the buttons' place.
    model.on("comm_live_update", withdraw);
    return withdraw;
  },

  // Other front ends display the widget below the verdict.
  render({ model, el }) {
    el.classList.add("dc");
    const hideIfDone = () => (el.hidden = !model.get("question").call);
    model.on("change:question", hideIfDone);
    return keepForms(model, () => [el]).clear;
  },
};
