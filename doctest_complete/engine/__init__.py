"""The engine: it is handed a model and a runner, and yields ever better results.

A policy looks at the `State` and names a move, `play` makes the move, and `conclusion` says what
the state amounts to. `loop` is those three in a circle.
"""
