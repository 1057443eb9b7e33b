"""What problems are made of: strict records, and outside files named by their digest."""

from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError

from reason_tree.contract.errors import did_you_mean

confined_to: list[Path] = []
"""A server fills this in its worker process: no file outside these folders may be named."""


class Record(BaseModel):
    """A frozen model that refuses unknown keys: for problems, options, answers and certificates."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        validate_by_name=True,
        serialize_by_alias=True,
        allow_inf_nan=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and cls.model_config.get("extra") == "forbid":
            fields = cls.model_fields
            known = [field.alias or name for name, field in fields.items()]
            for key in data:
                if key not in fields and key not in known:
                    fix = did_you_mean(str(key), known) or f" The keys are: {', '.join(known)}."
                    raise ValueError(f"unknown key {key!r}.{fix}")
        return data


class Problem(Record):
    """A question, whole: with every option that affects the claim, and never an answer key."""

    id: str | None = Field(
        default=None, coerce_numbers_to_str=True, description="The input's own name for it."
    )


class File(Record):
    """An outside file. A problem file gives its path; a result adds its digest.

    Validation takes the folder that paths are relative to from the context's `root`. A subclass
    that overrides `digest` can stand for a folder.
    """

    path: str
    """For messages and claims. It is relative to `root`, so open `location` instead."""
    sha256: str
    _root: Path = PrivateAttr()
    _stamp: tuple[int, ...] = PrivateAttr()

    @property
    def root(self) -> Path:
        """The folder that `path` is relative to."""
        return self._root

    @property
    def location(self) -> Path:
        """Where the file is now."""
        return self._root / self.path

    def __fspath__(self) -> str:
        """So `open(file)` reads the file that the digest is of, wherever the command runs."""
        return str(self.location)

    @classmethod
    def digest(cls, location: Path) -> str:
        import hashlib

        with location.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    @model_validator(mode="wrap")
    @classmethod
    def _locate(
        cls, data: Any, handler: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Self:
        if isinstance(data, cls):
            return data
        context = info.context or {}
        root = Path(context.get("root", ".")).absolute()
        named = isinstance(data, str | Path)
        if named and context.get("saved"):
            raise ValueError("a saved problem gives each file's path and sha256")
        file = handler({"path": _relative(data, root), "sha256": ""} if named else data)
        location = root / file.path
        if confined_to and not any(map(location.resolve().is_relative_to, confined_to)):
            raise _outside_file(f"{file.path} is outside the folder that may be read")
        try:
            if location.exists() and not (location.is_file() or location.is_dir()):
                raise _outside_file(f"{file.path} is not a regular file; save it as one")
            stamp, digest = _stamp(location), cls.digest(location)
        except OSError as error:
            raise _outside_file(f"cannot read {file.path} in {root}: {error.strerror}") from None
        if named:
            file = file.model_copy(update={"sha256": digest})
        elif digest != file.sha256:
            raise _outside_file(f"{file.path} has changed since its digest was taken")
        file._root, file._stamp = root, stamp
        return file


def has_changed(file: File) -> bool:
    """Whether it changed since validation. A file may be huge, so only its status is read."""
    try:
        if file.location.is_dir():
            return file.digest(file.location) != file.sha256
        return _stamp(file.location) != file._stamp
    except OSError:
        return True


def plain_type(annotation: Any) -> Any:
    """An annotation without its `| None` and its constraints."""
    if get_origin(annotation) is Annotated:
        return plain_type(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        return plain_type(members[0]) if len(members) == 1 else annotation
    return annotation


def _stamp(location: Path) -> tuple[int, ...]:
    status = location.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _relative(path: str | Path, root: Path) -> str:
    from os.path import relpath

    return Path(relpath(root / Path(path).expanduser(), root)).as_posix()


def _outside_file(message: str) -> PydanticCustomError:
    printable = message.encode(errors="backslashreplace").decode()  # A path may not be UTF-8.
    return PydanticCustomError("outside_file", "{message}", {"message": printable})
