"""Errors that more than one part of the program raises or catches."""


class SettingsError(Exception):
    """The operator must mend something before the bot can run. The message says what, and how."""


class StoreUnavailable(Exception):
    """Redis did not answer. The same call may work later."""


class Refused(Exception):
    """A request that will not be served. The message is for the person who made it."""


class StoreFull(StoreUnavailable, Refused):
    """Redis has no room for more content. Unlike other outages, this one does not pass by itself."""

    def __init__(self) -> None:
        super().__init__(
            "My storage is full. An admin can make room with `memory clear` or a shorter "
            "`config set retention`, or the operator can give Redis more memory."
        )
