"""The model's three roles: an advocate for each option, a skeptic, and a chair who chooses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from reason_tree.contract import Model, ModelError
from reason_tree_adapters.decide.collisions import Needs, OptionCollision
from reason_tree_adapters.decide.problem import Decision

FACTS_A_CALL = 8
TOKENS_A_FACT = 120

Severity = Literal["none", "minor", "major", "fatal"]
# The lengths guide a server that enforces schemas. A longer reply is still accepted.
Remark = Annotated[str, Field(json_schema_extra={"minLength": 1, "maxLength": 240})]


class Doubt(BaseModel):
    finding: Remark
    severity: Severity


@dataclass(frozen=True)
class Review:
    """What is known of one option."""

    option: str
    collisions: list[OptionCollision]
    case: str = ""
    risks: dict[int, str] | None = None
    doubts: dict[int, Doubt] | None = None
    """By the number of each fact. `None` until the advocate, or the skeptic, has had a turn."""

    @property
    def objections(self) -> str:
        said = (
            f"\nAgainst it, on fact_{number} ({doubt.severity}): {doubt.finding}"
            for number, doubt in (self.doubts or {}).items()
            if doubt.severity != "none"
        )
        return "".join(said)


@dataclass(frozen=True)
class Recommendation:
    option: str
    rationale: str
    assumptions: list[str]


class _PartialReply(BaseModel):
    """Asks for every key but accepts a reply without some, so that code can say which."""

    model_config = ConfigDict(
        json_schema_extra=lambda schema: schema.update(required=list(schema["properties"]))
    )


@dataclass
class Panel:
    model: Model
    decision: Decision
    needs: Needs
    warn: Callable[[str], None]

    async def advocate(self, name: str) -> tuple[str, dict[int, str]]:
        task = (
            f'You are the advocate of the option "{name}". In "case", argue for it briefly. '
            "Then, for each fact, say in one sentence what this option risks given that fact, "
            "or why it risks nothing."
        )
        return await self._by_fact(task, Remark, str, case=(Remark, Field(default_factory=str)))

    async def skeptic(self, review: Review) -> dict[int, Doubt]:
        admitted = "".join(f"\nOn fact_{at}: {risk}" for at, risk in (review.risks or {}).items())
        task = (
            f'The advocate of "{review.option}" says: {review.case}{admitted}\n\n'
            f'You are the skeptic. Cross the option "{review.option}" with each fact, looking for '
            'what its advocate played down or missed. For each fact give a "finding" in one '
            'sentence, and its "severity": none, minor, major or fatal.'
        )
        _, doubts = await self._by_fact(task, Doubt, lambda: Doubt(finding="", severity="none"))
        return doubts

    async def chair(self, reviews: list[Review], eligible: list[str]) -> Recommendation | None:
        minutes = [f'For "{it.option}": {it.case}{it.objections}' for it in reviews]
        task = (
            f"Recommend one of these options: {', '.join(eligible)}. Reply in JSON with a short "
            '"rationale", the "option", and the "assumptions" that must hold for it to be right.'
        )
        one_of: Any = Literal[tuple(eligible)]
        schema = create_model(
            "Recommendation",
            rationale=(Remark, ...),
            option=(one_of, ...),
            assumptions=(list[Remark], Field(json_schema_extra={"minItems": 1, "maxItems": 4})),
        )
        try:
            reply = await self._ask("\n\n".join([*minutes, task]), schema, 5)
        except ModelError as error:
            self.warn(f"The model made no recommendation: {error}.")
            return None
        return Recommendation(reply.option, reply.rationale, [*filter(None, reply.assumptions)])

    async def _by_fact(
        self, task: str, cell: Any, blank: Callable[[], Any], **opening: Any
    ) -> tuple[str, dict[int, Any]]:
        """Ask for one `cell` for each fact. A fact that the reply skips is asked once more."""
        case, cells = "", {}
        numbers = range(1, len(self.decision.facts) + 1)
        for start in range(0, len(numbers) or bool(opening), FACTS_A_CALL):
            missing = list(numbers[start : start + FACTS_A_CALL])
            for _ in range(2):
                fields = {} if case else dict(opening)
                fields |= {f"fact_{each}": (cell, Field(default_factory=blank)) for each in missing}
                schema = create_model("Review", __base__=_PartialReply, **fields)
                keys = f"Reply in JSON, with every one of these keys: {', '.join(fields)}."
                try:
                    reply = await self._ask(f"{task} {keys}", schema, len(fields))
                except ModelError as error:
                    self.warn(f"A call to the model failed: {error}.")
                    continue
                case = case or getattr(reply, "case", "")
                for number in missing:
                    said = getattr(reply, f"fact_{number}")
                    if getattr(said, "finding", said).strip():
                        cells[number] = said
                if not (missing := [number for number in missing if number not in cells]):
                    break
        return case, dict(sorted(cells.items()))

    async def _ask(self, task: str, schema: type[BaseModel], remarks: int) -> Any:
        prompt = f"{self._briefing}\n\n{task}"
        return await self.model.ask(prompt, schema, max_tokens=TOKENS_A_FACT * (remarks + 1))

    @cached_property
    def _briefing(self) -> str:
        lines = [f"Decision: {self.decision.question}", "", "Facts:"]
        for number, fact in enumerate(self.decision.facts, 1):
            lines.append(f"fact_{number}: {fact.text}{f' ({fact.period})' if fact.period else ''}")
        lines += ["", "Options:"]
        lines += [f"{name}: {option.text}" for name, option in self.decision.options.items()]
        if found := [it for name in self.decision.options for it in self.needs.collisions(name)]:
            lines += ["", "Computed from the dates, and not open to argument:"]
            lines += map(str, found[:50])
        return "\n".join(lines)
