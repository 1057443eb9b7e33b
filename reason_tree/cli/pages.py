"""The flags that name output files. `show` takes only the pages."""

import os
from pathlib import Path
from typing import Any

from pydantic import Field

from reason_tree.contract import Domain, InputError, Record, Result
from reason_tree.contract.writing import write_whole


class Pages(Record):
    html: Path | None = Field(default=None, description="Write the result as one offline page.")
    mermaid: Path | None = Field(default=None, description="Write its tree as a Mermaid chart.")
    markdown: Path | None = Field(default=None, description="Write a short review in Markdown.")

    def write(self, result: Result, domain: Domain[Any] | None) -> None:
        if self.html:
            from reason_tree.view.html import page

            write_whole(self.html, page(result, domain))
        if self.mermaid:
            from reason_tree.view.mermaid import flowchart

            write_whole(self.mermaid, flowchart(result))
        if self.markdown:
            from reason_tree.view.markdown import review

            write_whole(self.markdown, review(result, domain))

    def refuse_many(self, fix: str) -> None:
        if flag := next((name for name in Pages.model_fields if getattr(self, name)), None):
            raise InputError(f"--{flag} draws one result, and here are many; {fix}", "usage", flag)

    def refuse_clashes(self, *inputs: str | Path | None) -> None:
        """Fail before the work, not after it."""
        taken = {os.path.realpath(path) for path in inputs if path}
        for path in dict(self).values():
            if isinstance(path, Path):
                if os.path.realpath(path) in taken:
                    raise InputError(
                        f"{path} is an input or another output, and would be overwritten", "usage"
                    )
                if path.is_dir() or not path.parent.is_dir():
                    raise InputError(f"cannot write {path}: name a file in a folder that exists")
                taken.add(os.path.realpath(path))


class Files(Pages):
    output: Path | None = Field(
        default=None, description="Save the result, or one a line for many."
    )
    csv: Path | None = Field(default=None, description="Write a summary for a spreadsheet.")
    limit: int | None = Field(
        default=None, ge=1, description="Take only the first N problems of a file."
    )
    resume: bool = Field(default=False, description="Go on from the finished rows in --output.")
    scheduler: str | None = Field(
        default=None, min_length=1, description="Run on the Dask cluster at this address."
    )
