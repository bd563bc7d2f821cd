"""Errors that more than one part of the program raises or catches."""


class SettingsError(Exception):
    """The operator must mend something before the bot can run. The message says what, and how."""


class StoreUnavailable(Exception):
    """Redis did not answer. The same call may work later."""


class Refused(Exception):
    """A request that will not be served. The message is for the person who made it."""
