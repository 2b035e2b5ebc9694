"""Keeps what git has lately said about objects, which never change, to start it less often."""

import re
import threading
from collections.abc import Hashable

_MOST_BYTES = 2**20
_MOST_ANSWERS = 1000
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def is_object_id(name: str) -> bool:
    """Any other name, such as a branch's, may stand for another object later."""
    return bool(_OBJECT_ID.fullmatch(name))


class RecentAnswers:
    """Threads may share it. The oldest answers go first, and a large one is not kept."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, bytes] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, question: Hashable) -> bytes | None:
        return self._answers.get(question)

    def put(self, question: Hashable, answer: bytes) -> None:
        with self._lock:
            if question in self._answers or len(answer) > _MOST_BYTES // 2:
                return
            self._answers[question] = answer
            self._bytes += len(answer)
            while self._bytes > _MOST_BYTES or len(self._answers) > _MOST_ANSWERS:
                self._bytes -= len(self._answers.pop(next(iter(self._answers))))
