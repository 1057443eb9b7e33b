"""Chess claims, checked on python-chess: another set of rules than the search plays by."""

import struct
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any

import chess
from pydantic import TypeAdapter

from reason_tree.contract import (
    CouldNotRun,
    Gap,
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
from reason_tree_verifiers.chess.problem import MAX_MATE, ChessProblem, balance

MAX_POSITIONS = 3_000_000

_SOLVING = ("mate", "gain", "only", "line")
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
    if given is None and proof.kind == "cooked":
        return Gap(claim, settle=["Change the position so that one of the two moves fails."])
    if given is None:
        return NoSolution(claim)
    text = claims.answer_text(problem, given, proof.moves[0] if proof.kind == "bad_line" else None)
    return Solved(claim, text=text) if proof.kind in _SOLVING else Refuted(claim, text=text)


def _check(problem: ChessProblem, answer: Answer | None, proof: Certificate) -> str:
    """What the certificate proves, in words."""
    board = chess.Board(problem.fen)
    if answer and isinstance(proof, shapes.Mates | shapes.Gains) and not problem.only:
        return _wins(problem, board, answer, proof)
    if answer and proof.kind == "only" and problem.only:
        finding = _wins(problem, board, answer, proof.key)
        _all_fail(problem, board, proof.defences, answer.move)
        return claims.only(problem, finding)
    if proof.kind == "cooked" and problem.only:
        return _cooked(problem, board, answer, proof)
    if answer and proof.kind == "line":
        return _whole_line(problem, answer, proof.moves)
    if answer and proof.kind == "bad_line":
        return _bad_line(problem, answer, proof.moves)
    if not answer and proof.kind == "no_gain" and problem.within:
        _all_fail(problem, board, proof.defences, None)
        return claims.no_gain(problem, board)
    if answer and proof.kind == "misses":
        return _misses(problem, board, answer, proof.defence)
    if answer and proof.kind == "allows" and not problem.gain:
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


def _wins(
    problem: ChessProblem, board: chess.Board, answer: Answer, proof: shapes.Mates | shapes.Gains
) -> str:
    if proof.kind == "mate":
        return _mates(problem, board, answer, proof.attack)
    if not problem.gain or proof.points < problem.gain:
        raise ChessFlaw(f"a gain of {proof.points} is not what was asked for", "gain_too_small")
    _after_answer(board, answer)
    walk = GainWalk(problem, proof.attack, proof.points)
    moves = _in_time(problem, walk.wins_in())
    if not walk.follows(answer.line):
        raise ChessFlaw("the line is not a line of the certificate", "wrong_line")
    return claims.gains(answer, proof.points, moves)


def _in_time(problem: ChessProblem, moves: int) -> int:
    if moves > (asked := problem.mate or problem.within or moves):
        code = "gain_too_slow" if problem.gain else "mate_too_slow"
        raise ChessFlaw(f"it takes {moves} moves, and {asked} was asked for", code)
    return moves


def _fails(problem: ChessProblem, board: chess.Board, move: chess.Move, plan: Plan) -> "PlanWalk":
    """Check a defence that starts after the move."""
    if problem.gain and problem.within:
        return GainWalk(problem, plan, problem.gain).denies(move, problem.within)
    walk = PlanWalk(problem, board, plan, board.turn)
    walk.board.push(move)
    walk.survives(_asked(problem) - 1)
    return walk


def _all_fail(
    problem: ChessProblem, board: chess.Board, defences: dict[str, Plan], but: str | None
) -> None:
    if defences.keys() != {move.uci() for move in board.legal_moves} - {but}:
        raise ChessFlaw("the defences are not one for each other legal move", "unanswered")
    for move, defence in defences.items():
        _fails(problem, board, chess.Move.from_uci(move), defence)


def _cooked(
    problem: ChessProblem, board: chess.Board, answer: Answer | None, proof: shapes.Cooked
) -> str:
    for attack in proof.attack, proof.cook:
        if problem.gain:
            _in_time(problem, GainWalk(problem, attack, problem.gain).wins_in())
        else:
            _in_time(problem, PlanWalk(problem, board, attack, board.turn).wins_in())
    keys = [*proof.attack[0], *proof.cook[0]]
    key, cook = (board.san(chess.Move.from_uci(move)) for move in keys)
    if key == cook:
        raise ChessFlaw("both attacks start with the same move", "no_cook")
    if answer and answer != Answer(move=keys[0], san=key, line=keys[:1], mate_in=None):
        raise ChessFlaw("the answer is not the first attack's move alone", "answer_disagrees")
    return claims.cooked(problem, key, cook)


def _whole_line(problem: ChessProblem, answer: Answer, moves: list[shapes.LineMove]) -> str:
    """Moves may go unproved only once the gain is in hand, and if the line ends with it."""
    line, last = answer.line, moves[-1].ply
    due = [(ply, line[ply]) for ply in _answering_plies(problem, line) if ply <= last]
    if [(move.ply, move.answer.move) for move in moves] != due:
        raise ChessFlaw("the proofs are not one for each of the mover's moves", "wrong_line")
    final = (len(line) - 1) // 2 * 2
    if last < final and not all(_in_hand(problem, line[: ply + 1]) for ply in (last, final)):
        raise ChessFlaw("the proofs stop, and the line does not hold the gain", "wrong_line")
    if answer != moves[0].answer.model_copy(update={"line": line}):
        raise ChessFlaw("the answer is not that of the first proof", "answer_disagrees")
    if any(move.proof.kind not in _SOLVING for move in moves):
        raise ChessFlaw("a move of the line is not proved", "wrong_kind")
    findings = [_check(problem.after(line[: move.ply]), move.answer, move.proof) for move in moves]
    return claims.whole_line(problem, findings[0])


def _bad_line(problem: ChessProblem, answer: Answer, moves: list[shapes.LineMove]) -> str:
    bad, before = moves[0], answer.line[: moves[0].ply]
    _after_answer(chess.Board(problem.fen), answer)
    if len(moves) > 1 or not 0 < bad.ply == len(before) or answer.line != before + bad.answer.line:
        raise ChessFlaw("the line does not lead to one refuted move", "wrong_line")
    answering = bad.ply in _answering_plies(problem, answer.line)  # Others need only be legal.
    if bad.proof.kind in _SOLVING or not (answering or bad.proof.kind == "illegal"):
        raise ChessFlaw("this kind of certificate does not refute that move", "wrong_kind")
    finding = _check(problem.after(before), bad.answer, bad.proof)
    return claims.bad_line(_played(problem, before), finding)


def _played(problem: ChessProblem, line: list[str]) -> chess.Board:
    board = chess.Board(problem.fen)
    for move in line:
        board.push(_legal_move(board, move))
    return board


def _in_hand(problem: ChessProblem, line: list[str]) -> bool:
    left = problem.after(line).gain
    return left is not None and (left <= 0 or _played(problem, line).is_checkmate())


def _answering_plies(problem: ChessProblem, line: list[str]) -> Iterable[int]:
    """The mover's, within the bound. Of a gain, those made short of it, until one makes it."""
    for ply, move in list(enumerate(_played(problem, line).move_stack))[::2]:
        later = problem.after(line[:ply])
        if 0 in (later.mate, later.within):
            return
        if later.gain is None or later.gain > 0:
            yield ply
        if later.gain is not None and GainWalk(later, [{}], later.gain).is_made_by(move):
            return


def _mates(problem: ChessProblem, board: chess.Board, answer: Answer, attack: Plan) -> str:
    walk = PlanWalk(problem, board, attack, board.turn)
    moves = _in_time(problem, walk.wins_in())
    _after_answer(board, answer, moves)
    if len(answer.line) != 2 * moves - 1 or not walk.follows(answer.line):
        raise ChessFlaw("the line is not a longest line of the certificate", "wrong_line")
    return claims.mates(answer, moves)


def _misses(problem: ChessProblem, board: chess.Board, answer: Answer, defence: Plan) -> str:
    after = _after_answer(board, answer)
    if not _fails(problem, board, after.peek(), defence).follows(answer.line[1:]):
        raise ChessFlaw("the line does not follow the defence", "wrong_line")
    return claims.misses(problem, after, answer)


def _allows(problem: ChessProblem, board: chess.Board, answer: Answer, proof: shapes.Allows) -> str:
    after = _after_answer(board, answer)
    attack = PlanWalk(problem, after, proof.attack, after.turn)
    moves = attack.wins_in()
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


def _after_answer(board: chess.Board, answer: Answer, mate_in: int | None = None) -> chess.Board:
    """The position after the answer, whose fields must agree with the mate proved, if any."""
    after = board.copy()
    san = after.san_and_push(_legal_move(board, answer.move))
    if answer.san != san or answer.line[:1] != [answer.move]:
        raise ChessFlaw("the answer's move, SAN and line do not agree", "answer_disagrees")
    if answer.mate_in != mate_in:
        raise ChessFlaw(f"the answer's mate_in should be {mate_in or 'null'}", "wrong_mate_in")
    return after


def _asked(problem: ChessProblem) -> int:
    if not problem.mate:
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

    def wins_in(self) -> int:
        """How many moves the attacker needs against the longest defence."""
        moves = self._attack(0)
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

    def _attack(self, number: int) -> int:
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
        if len(board.move_stack) >= 2 * MAX_MATE:
            raise PlanTooLarge(f"the mate is longer than the limit of {MAX_MATE} moves")
        longest = 0
        for move, later in self._moves(step, choosing=attacking):
            board.push(move)
            longest = max(longest, attacking + self._attack(later))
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


class GainWalk(PlanWalk):
    """Plays out a plan for or against a gain of `points` by the side to move.

    A plan holds only the play up to the gain. Whether a gain is kept is worked out here.
    """

    def __init__(self, problem: ChessProblem, plan: Plan, points: int) -> None:
        board = chess.Board(problem.fen)
        super().__init__(problem, board, plan, board.turn)
        self._target, self._tried = balance(board, board.turn) + points, 0

    def denies(self, move: chess.Move, moves: int) -> "GainWalk":
        """Check that this move, as the first of so many, forces neither the gain nor mate."""
        self._deny(move, 0, moves)
        self._all_used()
        return self

    def is_made_by(self, move: chess.Move) -> bool:
        self._play(move)
        return self._achieved()

    def _attack(self, number: int) -> int:
        board = self.board
        if (visit := self._visit(number)) in self._known:
            return self._known[visit]
        if not self.plan[number] or self._draw():
            raise self._flaw("the plan ends or the game is drawn, with no gain", "no_gain")
        [(move, later)] = self._moves(self.plan[number], choosing=True)
        used, longest = self._play(move), 0
        self._used.add(later)
        if not self.plan[later] and not self._achieved():
            raise self._flaw("the plan ends, and the gain is not made and kept", "no_gain")
        if self.plan[later] and (draw := self._draw()):
            raise self._flaw(f"the game is drawn by {draw}", "drawn")
        for reply, after in self._moves(self.plan[later], False) if self.plan[later] else []:
            board.push(reply)
            longest = max(longest, self._attack(after))
            board.pop()
        board.pop()
        self._known[visit] = max(used + longest, 1)
        return self._known[visit]

    def _deny(self, move: chess.Move, number: int | None, left: int) -> None:
        """`number` is the step after the attacker's move. A move that ends play needs none."""
        board, step = self.board, {} if number is None else self.plan[number]
        left -= self._play(move)
        visit = None if number is None else self._visit(number)
        if self._known.get(visit, -1) < left:
            if self._achieved():
                raise self._flaw("it is mate, or the gain is made and kept", "is_gain")
            if step and not left:
                raise self._flaw("the plan goes on past the last move", "plan_too_long")
            if step:
                [(reply, later)] = self._moves(step, choosing=True)
                board.push(reply)
                self._used.add(later)
                legal = {each.uci(): each for each in board.legal_moves}
                if self.plan[later].keys() - legal.keys():
                    raise self._flaw("the plan has a move that is not legal", "illegal_move")
                for uci in self.plan[later] if self._draw() else legal:
                    self._deny(legal[uci], self.plan[later].get(uci), left)
                board.pop()
            elif left and not self._draw() and any(board.legal_moves):
                raise self._flaw("the plan ends, and the attack goes on", "plan_too_short")
            if visit:
                self._known[visit] = left
        board.pop()

    def _play(self, move: chess.Move) -> int:
        """Push a move, and say how many of the attacker's moves it uses up."""
        self._tried += 1
        if self._tried > MAX_POSITIONS or len(self.board.move_stack) > 2 * MAX_MATE:
            raise PlanTooLarge("the gain has too many lines to play out, or too long a one")
        takes = self.board.is_capture(move) or move.promotion
        self.board.push(move)
        return 0 if takes and self.board.is_check() and self._ahead() else 1

    def _achieved(self) -> bool:
        """Whether the attacker's last move mated, or made a gain that is kept."""
        return self.board.is_checkmate() if self.board.is_check() else self._kept(free=True)

    def _kept(self, free: bool = False) -> bool:
        """The end of a run of captures and promotions. With `free`, any move may start it."""
        board = self.board
        attacking, checked = board.turn == self.attacker, board.is_check()
        ahead = self._ahead()
        if not (checked or attacking or ahead):
            return False
        if not any(board.legal_moves):
            return checked and not attacking
        if self._draw():
            return False
        if attacking and ahead and not checked:
            return True
        promotions = board.generate_legal_moves(board.pawns, chess.BB_BACKRANKS & ~board.occupied)
        takes = chain(board.generate_legal_captures(), promotions)
        for move in sorted(board.legal_moves if free or checked else takes, key=self._by_victim):
            self._play(move)
            kept = self._kept()
            board.pop()
            if kept == attacking:
                return kept
        return not attacking

    def _ahead(self) -> bool:
        return balance(self.board, self.attacker) >= self._target

    def _by_victim(self, move: chess.Move) -> tuple[int, int]:
        piece_at = self.board.piece_type_at
        return -(piece_at(move.to_square) or 0), piece_at(move.from_square) or 0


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
