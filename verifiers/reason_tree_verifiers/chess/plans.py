"""Play a certificate's plan out against every legal move, by python-chess's rules."""

import struct
from collections.abc import Hashable, Iterable, Sequence

import chess

from reason_tree_verifiers.chess.problem import MAX_MATE, Plan

MAX_POSITIONS = 3_000_000


class Flaw(Exception):
    """The certificate does not prove what it should."""


class TooLarge(Exception):
    """Steps are shared, so a short plan can stand for more positions than can be played."""


class Walk:
    """One plan, from one position, where the `attacker` is the side that wants to mate.

    A line that repeats a position of its own needs no rule. If a plan mates, then so does the
    one that skips its loops, and sooner; and a defence that claims no such draw only has it harder.
    """

    def __init__(
        self, board: chess.Board, plan: Plan, attacker: chess.Color, repeated: Iterable[str]
    ) -> None:
        self.board, self.plan, self.attacker = board.copy(), plan, attacker
        self.repeated = {_identity(chess.Board(epd)) for epd in repeated}
        self._known: dict[Hashable, int] = {}
        self._used: set[int] = set()
        for number, step in enumerate(plan):
            if not all(number < later < len(plan) for later in step.values()):
                raise Flaw(f"step {number} does not lead to a later step")

    def mate_in(self) -> int:
        """How many moves the attacker needs against the longest defence."""
        moves = self._attack(0, 0)
        self._all_used()
        return moves

    def survives(self, moves: int) -> None:
        """Check that the attacker cannot force mate in this many more moves."""
        self._defend(0, moves)
        self._all_used()

    def follows(self, line: Sequence[str]) -> bool:
        """Whether a line of moves runs from the plan's start to one of its ends."""
        number: int | None = 0
        for move in line:
            number = None if number is None else self.plan[number].get(move)
        return number is not None and not self.plan[number]

    def _attack(self, number: int, played: int) -> int:
        board, step = self.board, self.plan[number]
        if (visit := self._visit(number)) in self._known:
            return self._known[visit]
        attacking = board.turn == self.attacker
        if not step and not attacking and board.is_checkmate():
            return 0
        if draw := self._draw():
            raise self._flaw(f"the game is drawn by {draw}")
        if not step:
            raise self._flaw("the plan ends, and it is not mate")
        if played >= MAX_MATE:
            raise TooLarge(f"the mate is longer than the limit of {MAX_MATE} moves")
        longest = 0
        for move, later in self._moves(step, choosing=attacking):
            board.push(move)
            longest = max(longest, attacking + self._attack(later, played + attacking))
            board.pop()
        self._known[visit] = longest
        return longest

    def _defend(self, number: int, left: int) -> None:
        board, step = self.board, self.plan[number]
        if self._known.get(visit := self._visit(number), -1) >= left:
            return
        attacking = board.turn == self.attacker
        if not attacking and board.is_checkmate():
            raise self._flaw("it is mate")
        if step and left:
            for move, later in self._moves(step, choosing=not attacking):
                board.push(move)
                self._defend(later, left - attacking)
                board.pop()
        elif step:
            raise self._flaw("the plan goes on past the last move")
        elif left and not self._draw():
            # The attacker's last move is never listed: there are many, and few could mate.
            if attacking and left == 1:
                if mate := next(filter(board.gives_checkmate, _may_check(board)), None):
                    raise self._flaw(f"{board.san(mate)} is mate")
            elif any(board.legal_moves):
                raise self._flaw("the plan ends, and the attack goes on")
        self._known[visit] = left

    def _moves(self, step: dict[str, int], choosing: bool) -> list[tuple[chess.Move, int]]:
        legal = {move.uci(): move for move in self.board.legal_moves}
        if illegal := sorted(step.keys() - legal.keys()):
            raise self._flaw(f"{illegal[0][:20]!r} is not a legal move")
        if choosing and len(step) > 1:
            raise self._flaw("the plan gives more than one move")
        if not choosing and (missing := sorted(legal.keys() - step.keys())):
            raise self._flaw(f"{self.board.san(legal[missing[0]])} is not answered")
        return [(legal[move], later) for move, later in step.items()]

    def _draw(self) -> str | None:
        """A draw that either side could claim here. Where the question is put, play goes on."""
        board = self.board
        if board.is_insufficient_material():
            return "insufficient material"
        if board.move_stack and board.halfmove_clock >= 100:
            return "the fifty-move rule"
        if board.move_stack and self.repeated and _identity(board) in self.repeated:
            return "threefold repetition"
        return None

    def _visit(self, number: int) -> Hashable:
        if len(self._known) > MAX_POSITIONS:
            raise TooLarge(f"the certificate covers more than {MAX_POSITIONS:,} positions")
        self._used.add(number)
        return number, _identity(self.board), self.board.halfmove_clock

    def _all_used(self) -> None:
        if len(self._used) < len(self.plan):
            raise Flaw("the plan has steps that no line reaches")

    def _flaw(self, what: str) -> Flaw:
        line = self.board.root().variation_san(self.board.move_stack)
        return Flaw(f"after {line}, {what}" if line else f"at the start, {what}")


def _identity(board: chess.Board) -> bytes:
    """All that makes two positions the same under the repetition rule, in little memory."""
    passed = board.ep_square if board.has_legal_en_passant() else 0
    pieces = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
    white, rights = board.occupied_co[chess.WHITE], board.clean_castling_rights()
    return struct.pack("8QB?", *pieces, white, rights, passed, board.turn)


def _may_check(board: chess.Board) -> Iterable[chess.Move]:
    """A move gives check only if it lands in the king's sight, leaves it, or moves two men."""
    king = chess.msb(board.kings & board.occupied_co[not board.turn])
    lines = (
        chess.BB_RANK_ATTACKS[king][board.occupied & chess.BB_RANK_MASKS[king]]
        | chess.BB_FILE_ATTACKS[king][board.occupied & chess.BB_FILE_MASKS[king]]
        | chess.BB_DIAG_ATTACKS[king][board.occupied & chess.BB_DIAG_MASKS[king]]
    )
    yield from board.generate_legal_moves(from_mask=lines)
    yield from board.generate_legal_moves(~lines, lines | chess.BB_KNIGHT_ATTACKS[king])
    yield from board.generate_castling_moves()
    yield from board.generate_legal_ep()
