"""The one exception: bad input or bad set-up. A wrong answer or a timeout is a value."""


class CompleteError(Exception):
    """Something that the user must change. The message gives the cause and the fix."""

    #: That of a command which it ends.
    exit_code = 2


class InputError(CompleteError, ValueError):
    """A prompt, record, file or setting that cannot be used."""


class ModelError(CompleteError):
    """A model that cannot be fetched, started or reached."""


class PromptRefused(ModelError, InputError):
    """The model will not take this one prompt, though it may take the next."""
