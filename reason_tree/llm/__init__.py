"""Language models: they narrate and propose, and never set a label."""

from reason_tree.llm.client import Client, connect
from reason_tree.llm.narrator import narrate
from reason_tree.llm.proposer import proposing

__all__ = ["Client", "connect", "narrate", "proposing"]
