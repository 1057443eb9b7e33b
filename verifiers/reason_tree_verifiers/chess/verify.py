"""Chess claims, checked on python-chess: another set of rules than the search plays by."""

import struct
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import chess
from pydantic import TypeAdapter

from reason_tree.contract import (
    CouldNotRun,
    NoSolution,
    Refuted,
    Rejected,
    Solved,
    Verdict,
    Verifier,
)
from reason_tree_verifiers.chess import certificate as shapes
from reason_tree_verifiers.chess import claims
from reason_tree_verifiers.chess.certificate import Answer, Certificate, Plan
from reason_tree_verifiers.chess.problem import MAX_MATE, ChessProblem

MAX_POSITIONS = 3_000_000

_CERTIFICATE: TypeAdapter[Certificate] = TypeAdapter(Certificate)


class ChessFlaw(Exception):
    """The certificate does not prove what it should. The arguments are a reason and a code."""


class PlanTooLarge(Exception):
    """Steps are shared, so a short plan can stand for more positions than can be played."""


def verify(problem: ChessProblem, answer: Any, certificate: Any) -> Verdict:
    given = None if answer is None else Answer.model_validate(answer)
    proof = _CERTIFICATE.validate_python(certificate)
    try:
        claim = claims.claim(problem, _check(problem, given, proof))
    except ChessFlaw as flaw:
        return Rejected(*flaw.args)
    except PlanTooLarge as error:
        return CouldNotRun(str(error), "too_large")
    if given is None:
        return NoSolution(claim)
    verdict = Solved if proof.kind == "mate" else Refuted
    return verdict(claim, text=claims.answer_text(problem, given))


def _check(problem: ChessProblem, answer: Answer | None, proof: Certificate) -> str:
    """What the certificate proves, in words."""
    board = chess.Board(problem.fen)
    if answer and proof.kind == "mate":
        return _mates(problem, board, answer, proof.attack)
    if answer and proof.kind == "misses":
        return _misses(problem, board, answer, proof.defence)
    if answer and proof.kind == "allows":
        return _allows(problem, board, answer, proof)
    if answer and proof.kind == "illegal":
        return _illegal(board, answer)
    if not answer and proof.kind == "no_mate":
        moves = _asked(problem)
        PlanWalk(problem, board, proof.defence, board.turn).survives(moves)
        return claims.no_mate(board, moves)
    if not answer and proof.kind == "game_over":
        if any(board.legal_moves):
            raise ChessFlaw("there is a legal move", "game_not_over")
        return claims.game_over(board)
    raise ChessFlaw("this kind of certificate does not go with this answer", "wrong_kind")


def _mates(problem: ChessProblem, board: chess.Board, answer: Answer, attack: Plan) -> str:
    _answered_move(board, answer)
    walk = PlanWalk(problem, board, attack, board.turn)
    moves = walk.mate_in()
    if problem.mate and moves > problem.mate:
        raise ChessFlaw(f"it mates in {moves}, and {problem.mate} was asked for", "mate_too_slow")
    if answer.mate_in != moves:
        raise ChessFlaw(f"it mates in {moves}, and the answer's mate_in differs", "wrong_mate_in")
    if len(answer.line) != 2 * moves - 1 or not walk.follows(answer.line):
        raise ChessFlaw("the line is not a longest line of the certificate", "wrong_line")
    return claims.mates(answer, moves)


def _misses(problem: ChessProblem, board: chess.Board, answer: Answer, defence: Plan) -> str:
    moves, after = _asked(problem), _after_refuted(board, answer)
    walk = PlanWalk(problem, after, defence, board.turn)
    walk.survives(moves - 1)
    if not walk.follows(answer.line[1:]):
        raise ChessFlaw("the line does not follow the defence", "wrong_line")
    return claims.misses(after, answer, moves)


def _allows(problem: ChessProblem, board: chess.Board, answer: Answer, proof: shapes.Allows) -> str:
    after = _after_refuted(board, answer)
    attack = PlanWalk(problem, after, proof.attack, after.turn)
    moves = attack.mate_in()
    if len(answer.line) != 2 * moves or not attack.follows(answer.line[1:]):
        raise ChessFlaw("the line is not a longest line of the certificate", "wrong_line")
    instead = board.san_and_push(_legal_move(board, proof.instead))
    PlanWalk(problem, board, proof.defence, after.turn).survives(moves)
    return claims.allows(after, answer, moves, instead)


def _illegal(board: chess.Board, answer: Answer) -> str:
    """No reading of the text may be a legal move."""
    if not shapes.MOVE.fullmatch(answer.move):
        raise ChessFlaw(f"{answer.move!r} is not a move, written plainly", "not_a_move")
    readings = shapes.readings(board, answer.move)
    if any(reading.legal() for reading in readings):
        raise ChessFlaw(f"{answer.move} is a legal move", "legal_move")
    if (answer.san, answer.line, answer.mate_in) != (None, [], None):
        raise ChessFlaw("an illegal move has no SAN, line or mate", "answer_disagrees")
    return claims.illegal(readings[0])


def _legal_move(board: chess.Board, uci: str) -> chess.Move:
    for move in board.legal_moves:
        if move.uci() == uci:
            return move
    raise ChessFlaw(f"{uci[:20]!r} is not a legal move in UCI", "illegal_move")


def _answered_move(board: chess.Board, answer: Answer) -> chess.Move:
    move = _legal_move(board, answer.move)
    if answer.san != board.san(move) or answer.line[:1] != [answer.move]:
        raise ChessFlaw("the answer's move, SAN and line do not agree", "answer_disagrees")
    return move


def _after_refuted(board: chess.Board, answer: Answer) -> chess.Board:
    if answer.mate_in is not None:
        raise ChessFlaw("mate_in must be null for a move that is refuted", "wrong_mate_in")
    after = board.copy()
    after.push(_answered_move(board, answer))
    return after


def _asked(problem: ChessProblem) -> int:
    if problem.mate is None:
        raise ChessFlaw("the problem asks for no mate", "no_mate_asked")
    return problem.mate


class PlanWalk:
    """Plays a plan out against every legal move. The `attacker` is the side that wants to mate.

    Repetitions within a line can be ignored. An attack that loops also mates without the loop, and
    a defence that holds without claiming that draw also holds with it.
    """

    def __init__(
        self, problem: ChessProblem, board: chess.Board, plan: Plan, attacker: bool
    ) -> None:
        self.board, self.plan, self.attacker = board.copy(), plan, attacker
        self.repeated = {_identity(chess.Board(epd)) for epd in problem.repeated}
        self._known: dict[Hashable, int] = {}
        self._used: set[int] = set()
        for number, step in enumerate(plan):
            if not all(number < later < len(plan) for later in step.values()):
                raise ChessFlaw(f"step {number} does not lead to a later step", "bad_step")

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
            raise self._flaw(f"the game is drawn by {draw}", "drawn")
        if not step:
            raise self._flaw("the plan ends, and it is not mate", "not_mate")
        if played >= MAX_MATE:
            raise PlanTooLarge(f"the mate is longer than the limit of {MAX_MATE} moves")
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
            raise self._flaw("it is mate", "is_mate")
        if step and left:
            for move, later in self._moves(step, choosing=not attacking):
                board.push(move)
                self._defend(later, left - attacking)
                board.pop()
        elif step:
            raise self._flaw("the plan goes on past the last move", "plan_too_long")
        elif left and not self._draw():
            # The attacker's last move is never listed: there are many, and few could mate.
            if attacking and left == 1:
                if mate := next(filter(board.gives_checkmate, _may_check(board)), None):
                    raise self._flaw(f"{board.san(mate)} is mate", "is_mate")
            elif any(board.legal_moves):
                raise self._flaw("the plan ends, and the attack goes on", "plan_too_short")
        self._known[visit] = left

    def _moves(self, step: dict[str, int], choosing: bool) -> list[tuple[chess.Move, int]]:
        legal = {move.uci(): move for move in self.board.legal_moves}
        if illegal := sorted(step.keys() - legal.keys()):
            raise self._flaw(f"{illegal[0][:20]!r} is not a legal move", "illegal_move")
        if choosing and len(step) > 1:
            raise self._flaw("the plan gives more than one move", "several_moves")
        if not choosing and (missing := sorted(legal.keys() - step.keys())):
            raise self._flaw(f"{self.board.san(legal[missing[0]])} is not answered", "unanswered")
        return [(legal[move], later) for move, later in step.items()]

    def _draw(self) -> str | None:
        """A draw that either side could claim here. None is claimed before the first move."""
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
            raise PlanTooLarge(f"the certificate covers more than {MAX_POSITIONS:,} positions")
        self._used.add(number)
        return number, _identity(self.board), self.board.halfmove_clock

    def _all_used(self) -> None:
        if len(self._used) < len(self.plan):
            raise ChessFlaw("the plan has steps that no line reaches", "unused_step")

    def _flaw(self, what: str, code: str) -> ChessFlaw:
        line = self.board.root().variation_san(self.board.move_stack)
        return ChessFlaw(f"after {line}, {what}" if line else f"at the start, {what}", code)


def _identity(board: chess.Board) -> bytes:
    """All that makes two positions the same under the repetition rule, in little memory."""
    passed = board.ep_square if board.has_legal_en_passant() else 0
    pieces = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
    white, rights = board.occupied_co[chess.WHITE], board.clean_castling_rights()
    return struct.pack("8QB?", *pieces, white, rights, passed, board.turn)


def _may_check(board: chess.Board) -> Iterable[chess.Move]:
    """A check starts or ends on a line to the king, is a knight's, castles or takes en passant."""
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


_SHARES = ["python-chess", "move notation"]
verifier = Verifier("chess", ChessProblem, verify, timeout=600, shares=_SHARES)
