"""What the model is told to do, by step and by tier. Failure classes are in `diagnosis`.

Each word costs a small model on a CPU about a fiftieth of a second, so these are terse.
"""

ROLE = "You are an expert Python programmer."

STEPS = {
    "header": "Write only the def line and a one-sentence docstring for this function.",
    "tier": (
        "What does a test of this function need? Answer with one digit. "
        "1: nothing, it is pure. 2: its output varies from run to run. 3: some set-up. "
        "4: a database, the network or a fixed path. 5: it cannot be run."
    ),
    "draft": "Write two to six doctest examples for this function, and no implementation.",
    "review": "This example may be wrong. Give it again, with the output that the task asks for.",
    "body": "Complete this Python function. Reply with the function in one code block.",
    "line": "Finish the last line of this code. Reply with that one line in a code block.",
    "gaps": "Fill in only the gaps. Keep the other lines as they are.",
    "repair": "Fix the code. The signature and the examples stay as they are.",
    "edit": "Write the code again, with only this change:",
    "cell": "Reply with the finished code in one code block. Docstrings may be left out.",
    "drafts": "Write one to three doctest examples for each of these, and no implementation:",
    "smallest": "Change as little as possible.",
}

#: All that a model which continues its own answer is told about writing code.
CARRY_ON = {"body": "Complete this Python function.", "line": "Complete this Python code."}

#: Each is sent only where it applies: a small model does whatever a rule mentions.
SET_UPS = {"file": "Make files with tempfile.", "coroutine": "Call it with asyncio.run."}

#: A small model's examples name files that do not exist, unless they begin by making one.
FILE_SET_UP = """import pathlib, tempfile
>>> path = str(pathlib.Path(tempfile.mkdtemp(), "example"))
>>> _ = pathlib.Path(path).write_text"""

TIERS = {
    1: "Use exact outputs: a usual case, an edge case and each documented exception.",
    2: "The output varies: check its type, length, range or an invariant, never its exact value.",
    3: "Do the set-up inside the doctest.",
    4: "Touch no database, network or real file: show only bad arguments and their exceptions.",
    5: "Nothing can run here: write no examples.",
}
