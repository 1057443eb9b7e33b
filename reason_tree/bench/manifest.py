"""What a benchmark is, fixed before it runs, and the files that it pins by digest."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field

from reason_tree.contract import Budget, Domain, File, InputError, Record, read_text, validate
from reason_tree.run.settings import LATER_OPTIONS, Settings, some_settings

M = TypeVar("M", bound=BaseModel)

NAME = r"^\w[\w.+-]{0,63}$"
"""Names of benchmarks and conditions become names of files."""

BUDGET_SETTINGS = {
    "max_nodes": "nodes",
    "max_depth": "depth",
    "timeout": "seconds",
    "max_calls": "calls",
    "max_tokens": "tokens",
}
LOCAL_SETTINGS = ("jobs", "model", "base_url", "model_timeout", "record", "replay")
"""Given when a benchmark runs, so that one manifest serves every machine and model."""

_canonical = json.JSONEncoder(sort_keys=True).encode


Local = some_settings("Local", LOCAL_SETTINGS)
_NOT_FROZEN = (*LOCAL_SETTINGS, "narrate", *LATER_OPTIONS)
Frozen = some_settings(
    "Frozen", [name for name in Settings.model_fields if name not in _NOT_FROZEN]
)


class Answerer(Record):
    """What answers in place of the search: a peer program, or a model."""

    ask: int | None = Field(
        default=None,
        ge=1,
        le=100,
        description="Let the model answer: directly for 1, else by a vote over N samples.",
    )
    prompt: str | None = Field(
        default=None, description="What --ask says. {name} stands for that field of the problem."
    )
    answer_pattern: str | None = Field(
        default=None, description="A regular expression that the model's answer is held to."
    )
    peer: str | None = Field(default=None, min_length=1, description="Let this command answer.")


class Condition(Answerer):
    """One way of answering every case."""

    name: str = Field(pattern=NAME)
    budget: Budget
    settings: dict[str, Any]
    options: dict[str, Any]

    @property
    def needs_model(self) -> bool:
        return bool(self.ask or self.settings.get("propose") or self.budget.calls)

    @property
    def pinned(self) -> dict[str, Any]:
        """The settings, with the budget written as settings too."""
        limits = {flag: getattr(self.budget, name) for flag, name in BUDGET_SETTINGS.items()}
        return self.settings | limits

    def posed(self, problem: Any) -> Any:
        """The problem, with those of the condition's switches that are its fields too."""
        switches = {name for name, value in self.options.items() if value is True}
        fields = switches.intersection(getattr(type(problem), "model_fields", ()))
        return problem.model_copy(update=dict.fromkeys(fields, True)) if fields else problem

    def settings_for(self, domain: Domain[Any], local: Settings) -> Settings:
        """The settings to run with. The local model is used only if the condition asks for one."""
        if stray := set(self.settings) & set(LOCAL_SETTINGS):
            raise InputError(f"{self.name}: a manifest cannot set {min(stray)}", "mismatch")
        model = local.model_dump(include=set(LOCAL_SETTINGS)) if self.needs_model else {}
        settings = validate(Settings, self.pinned | model | {"jobs": 1, "narrate": False})
        if settings.budget(domain.budget) != self.budget:
            message = f"{domain.name} now has a limit that {self.name} was frozen without"
            raise InputError(f"{message}; freeze a new benchmark", "mismatch")
        return settings


class Pinned(Record):
    path: str
    sha256: str

    @classmethod
    def of(cls, location: Path, path: str) -> Self:
        try:
            return cls(path=path, sha256=File.digest(location))
        except OSError as error:
            raise InputError(f"cannot read {location}: {error.strerror}", "unreadable") from None

    def confirm(self, folder: Path) -> None:
        if self.of(folder / self.path, self.path) != self:
            message = f"{folder / self.path} differs from the manifest's digest"
            raise InputError(f"{message}; restore it, or freeze a new benchmark", "mismatch")

    def read(self, model: type[M], folder: Path) -> Iterator[M]:
        with (folder / self.path).open("rb") as lines:
            yield from map(model.model_validate_json, lines)


class DataSource(Pinned):
    credit: str
    rows: int


class SelectionRule(Record):
    where: list[str]
    exclude: list[Pinned]
    seed: int | None
    """With none, cases are taken in the file's order."""


class DataSplit(Record):
    problems: Pinned
    key: Pinned
    ids: list[str]


class HoldoutProblem(Record):
    """A line of a split's problems."""

    id: str
    problem: Any
    root: str | None = None
    """Where the problem's outside files are, from the benchmark's folder."""


class Key(Record):
    """A line of a split's key. It holds the facts too, since one may give the answer away."""

    id: str
    key: Any
    facts: dict[str, Any]


class Manifest(Record):
    format: Literal[1]
    name: str = Field(pattern=NAME)
    domain: str
    source: DataSource
    rule: SelectionRule
    conditions: list[Condition] = Field(min_length=1)
    splits: dict[Literal["holdout", "dev"], DataSplit]
    seal: str = ""
    """The digest of all the rest."""

    def sealed(self) -> Self:
        return self.model_copy(update={"seal": digest(self._content())})

    def text(self) -> str:
        return json.dumps(self._content() | {"seal": self.seal}, indent=1) + "\n"

    def _content(self) -> dict[str, Any]:
        # Unset fields are left out, so that a new optional field does not break an old seal.
        return self.model_dump(mode="json", exclude={"seal"}, exclude_unset=True)


def load(path: Path) -> Manifest:
    try:
        data = json.loads(read_text(path))
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or "splits" not in data:
        raise InputError(f"{path} is not a manifest; write one with `reason-tree freeze`")
    manifest = validate(Manifest, data, where=str(path))
    if manifest.sealed().seal != manifest.seal:
        message = f"{path} was changed after it was frozen; restore it, or freeze a new benchmark"
        raise InputError(message, "mismatch")
    return manifest


def digest(data: Any) -> str:
    """The SHA-256 of JSON data, whatever the order of its keys."""
    return hashlib.sha256(_canonical(data).encode()).hexdigest()
