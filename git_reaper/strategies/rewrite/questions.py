"""Asking a model for one region, a little differently each time."""

import re
from dataclasses import dataclass, field

from git_reaper.records.messages import Message, Request
from git_reaper.records.text import inert
from git_reaper.strategies.excerpts import fitting, shortened
from git_reaper.strategies.rewrite import prompts
from git_reaper.strategies.rewrite.regions import Region
from git_reaper.strategies.rewrite.samples import Sample, closed_blocks, read_samples

FIRST_TEMPERATURE = 0.2
WARMER = 0.3  # for each reply that held nothing new
HOTTEST = 1.0
SPARE_TOKENS = 200  # for a diagnosis, a subject, and code that the fix adds
LONGEST_PAUSE = 120  # characters of prose after code, within which more code must start


@dataclass
class Question:
    region: Region
    briefing: str
    feedback: list[str]
    definitions: list[Region] = field(default_factory=list)  # those that the region reads
    # Where the model asked for this region: the turns so far, and the code that they showed.
    history: list[Message] = field(default_factory=list)
    shown_before: list[Region] = field(default_factory=list)
    asked: int = 0
    barren: int = 0  # replies in a row that held nothing new
    _read: tuple[int, list[Sample]] = (0, [])  # how much of a live reply was read, and its samples

    @property
    def others(self) -> list[Region]:
        """Return all else that the model has been shown, and so may edit."""
        shown = {region.place: region for region in [*self.shown_before, *self.definitions]}
        return [region for place, region in shown.items() if place != self.region.place]

    def request(self, temperature: float | None) -> Request:
        """A diagnosis costs few tokens and stops a weak model from copying; code alone varies."""
        diagnose, self._read = self.asked % 3 != 2, (0, [])
        instruction = (prompts.DIAGNOSE if diagnose else prompts.CODE_ONLY).format(what=self._what)
        if not self.region.whole:
            instruction += prompts.ONLY_WINDOW
        if diagnose:
            instruction += prompts.ELSEWHERE
        unchanged = [prompts.UNCHANGED] if self.barren else []
        base = FIRST_TEMPERATURE if temperature is None else temperature
        code = sum(len(region.code) for region in [self.region, *self.others])
        return Request(
            messages=self.messages(*self.feedback[-2:], *unchanged, instruction),
            max_tokens=code // 2 + SPARE_TOKENS * min(2 + self.asked, 4) // 2,
            temperature=max(base, min(HOTTEST, base + WARMER * (self.barren + bool(self.asked)))),
            seed=self.asked + 1,
            prefill="" if diagnose else f"```{self.region.passage.language}\n",
            think=False,  # a fault that needs long thought is the agent's
        )

    def messages(self, *ending: str) -> list[Message]:
        parts = filter(None, [self.briefing, *self._subject(), *ending])
        return [*self.history, Message(role="user", text="\n\n".join(parts))]

    def is_answered(self, text: str) -> bool:
        """Say whether a reply so far has its code. Weak models write on until their tokens end."""
        blocks, end = closed_blocks(text)
        if not end:
            return False
        if end != self._read[0]:
            self._read = end, [s for _, s in read_samples(self.region, self.others, text[:end])]
        samples, paused = self._read[1], len(text) - end > LONGEST_PAUSE
        if any(sample.hunks for sample in samples):
            return paused or not self.others
        # It may quote the faulty lines, explain them, and only then correct them.
        copied = any(not sample.fragment for sample in samples)
        return (copied and paused) or blocks[-1] in blocks[:-1]

    @property
    def _what(self) -> str:
        return self._kind if self.region.whole else "lines"

    @property
    def _kind(self) -> str:
        return "code" if self.region.passage.header is None else "function"

    def _subject(self) -> list[str]:
        region, passage = self.region, self.region.passage
        suspect, language = passage.suspect, passage.language
        owner = suspect.symbol.rpartition(".")[0]
        place = inert(f"{owner} in {suspect.path}" if owner else suspect.path)
        wording = prompts.ASKED_FOR if self.history else prompts.GUESS
        text = wording.format(what=self._kind, place=place)
        if documentation := passage.documentation:
            text += prompts.DOCUMENTED.format(text=documentation)
        code = region.code if region.whole else region.context
        parts = [text + prompts.CODE.format(language=language, code=code)]
        if read := "\n".join(definition.code for definition in self.definitions):
            parts.append(prompts.READS.format(language=language, code=read))
        if suspect.culprit:
            lines = inert(suspect.culprit.diff).split("\n")
            changed = (shortened(line, 160) for line in lines if line.startswith(("+", "-")))
            parts.append(prompts.CULPRIT.format(diff="\n".join(fitting(changed, 700, at_least=1))))
        if not region.whole:
            parts.append(prompts.WINDOW.format(language=language, code=region.code))
        return parts


def labelled(reply: str, label: str) -> str:
    """Return what follows `Commit:` or `Show:`, without the markup that a model puts around it."""
    prose = "".join(reply.split("```")[::2])
    found = re.search(rf"(?:^|\s)([*`]*){label}:(\**|`?)\s*(.+)", prose)
    if not found:
        return ""
    text = found[3].strip()
    text = text if found[2] else text.removesuffix(found[1])
    quoted = re.fullmatch(r"([`\"])([^`\"]+)\1", text)
    return quoted[2] if quoted else text
