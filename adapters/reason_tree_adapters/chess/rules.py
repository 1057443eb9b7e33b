"""rust-chess where it is installed, and elsewhere its stand-in."""

from typing import TYPE_CHECKING

try:
    import rust_chess
except ImportError:
    if not TYPE_CHECKING:
        from reason_tree_adapters.chess import standin as rust_chess

Board = rust_chess.Board

__all__ = ["Board", "rust_chess"]
