"""Asks for one line at a time, from a model that has not managed a whole function.

The reply is begun for it, up to a suspect line that is marked as wrong. It then cannot copy the
function back or write an essay, so a try costs a tenth of the tokens.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile

from git_reaper.masking.masker import StrayPlaceholder, masker
from git_reaper.records.messages import Reply, Request
from git_reaper.records.text import decode, one_line
from git_reaper.strategies.rewrite import prompts
from git_reaper.strategies.rewrite.merge import Merge
from git_reaper.strategies.rewrite.questions import Question
from git_reaper.strategies.rewrite.regions import Passage, suspect_rows
from git_reaper.strategies.rewrite.rows import Row, code_rows
from git_reaper.strategies.rewrite.samples import Sample

ROWS_BEFORE = 4  # that begin the reply
MOST_TOKENS = 64
TEMPERATURE = 0.9  # at a low one, a weak model writes the wrong line again


@dataclass
class LineQuestions:
    question: Question
    _asked: Counter[int] = field(default_factory=Counter)  # by row

    @property
    def passage(self) -> Passage:
        return self.question.region.passage

    def next_row(self) -> int | None:
        """Each row is asked about in proportion to its suspicion."""
        header = -1 if self.passage.header is None else self.passage.header
        weights = {row: w for row, w in suspect_rows(self.passage).items() if row > header}
        return max(weights, key=lambda row: weights[row] / (1 + self._asked[row]), default=None)

    def request(self, row: int) -> Request:
        """Every other time, the model may first say what to change."""
        passage, wrong = self.passage, self.passage.rows[row]
        self._asked[row] += 1
        before = (r for r in passage.rows[max(row - ROWS_BEFORE, 0) : row] if not r.doc)
        prefill = (prompts.FIX_LINE if self._asked[row] % 2 else prompts.EXPLAIN_LINE).format(
            language=passage.language,
            before="".join(passage.text[r.start : r.end] for r in before),
            remark=wrong.indent + ("#" if passage.language == "python" else "//"),
            line=one_line(self._code(wrong)),
        )
        rest = [f"\n{r.indent}{self._code(r)}" for r in passage.rows[row + 1 : row + 2]]
        return Request(
            messages=self.question.messages(prompts.CORRECTED_CODE),
            prefill=prefill,
            stop=["```", *rest],
            max_tokens=MOST_TOKENS,
            temperature=TEMPERATURE,
            seed=self._asked.total(),
            think=False,
        )

    def is_answered(self, row: int, request: Request, text: str) -> bool:
        rows = code_rows(_written(request, text, cut=True), self.passage.language)
        return len(self._new(row, rows)) < len(rows)

    def read(self, row: int, request: Request, reply: Reply) -> Sample | None:
        passage, wrong = self.passage, self.passage.rows[row]
        try:
            block = masker().restore(_written(request, reply.text, reply.cut), decode(passage.data))
        except StrayPlaceholder:
            return None
        if not (new := self._new(row, code_rows(block, passage.language))):
            return None
        hunks = Merge(passage.text, [wrong], block, new, passage.language).hunks()
        return Sample([tuple(splice for hunk in hunks for splice in hunk)]) if hunks else None

    def _new(self, row: int, rows: list[Row]) -> list[Row]:
        """Take what the model wrote in the row's place, until it goes back to the old code."""
        later = [old.key for old in self.passage.rows[row + 1 :]]
        if not rows or rows[0].key in later[:1]:
            return []
        level = rows[0].width
        more = takewhile(
            lambda r: r.width > level or (r.width == level and r.key not in later), rows[1:]
        )
        return [rows[0], *more]

    def _code(self, row: Row) -> str:
        return self.passage.text[row.tokens[0].start : row.tokens[-1].end]


def _written(request: Request, text: str, cut: bool) -> str:
    """Return the whole lines of code that follow the prefill."""
    begun = request.prefill.rstrip().count("\n") + 1
    return "\n".join([*text.partition("\n```")[0].split("\n")[begun : -1 if cut else None], ""])
