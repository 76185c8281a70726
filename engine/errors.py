"""The one error that users see."""


class KatmatchError(Exception):
    """A mistake that the user can mend. The message gives the problem, the file or column, and the next step."""
