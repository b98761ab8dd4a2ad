"""The one error that reading or rolling dice can raise."""


class DiceError(ValueError):
    """`code` names the problem and `details` holds its particulars, so that a caller can word it."""

    def __init__(self, code: str, /, **details: str | int) -> None:
        particulars = ", ".join(f"{name}={value!r}" for name, value in details.items())
        super().__init__(code.replace("_", " ") + (f" ({particulars})" if details else ""))
        self.code = code
        self.details = details
