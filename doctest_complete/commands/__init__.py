"""The shell's commands, a module each.

Each has ``add_arguments(parser)`` and ``main(arguments)``, which returns the exit code.
Its docstring is the command's help.
"""
