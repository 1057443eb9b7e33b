from pydantic import Field

from reason_tree.contract import Problem


class River(Problem):
    pairs: int = Field(3, ge=1, le=50, description="Missionaries, and as many cannibals.")
    boat: int = Field(2, ge=1, le=10, description="People that the boat can carry.")
