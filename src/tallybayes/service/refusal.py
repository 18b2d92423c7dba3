"""Why a request is turned away."""


class Refusal(Exception):
    """An HTTP status, with a sentence that names the cause and the remedy. A plain InputError becomes a 422."""

    def __init__(self, status: int, sentence: str) -> None:
        super().__init__(sentence)
        self.status = status
