"""rust-chess where it is installed, and elsewhere its stand-in."""

from typing import TYPE_CHECKING

try:
    import rust_chess
except ImportError:
    if not TYPE_CHECKING:
        from reason_tree_adapters.chess import standin as rust_chess

Board = rust_chess.Board
IS_STAND_IN = rust_chess.__name__ != "rust_chess"

__all__ = ["IS_STAND_IN", "Board", "rust_chess"]
