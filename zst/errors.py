"""The faults that a user can put right."""


class ZstError(Exception):
    """Bad data or a bad model. The message is one line: where, the cause and the remedy."""


class Terminated(Exception):
    """A signal asked for a stop, and the work so far is saved."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number
