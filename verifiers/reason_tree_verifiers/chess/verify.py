"""Chess claims, checked on python-chess: another set of rules than the search plays by."""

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
from reason_tree_verifiers.chess.moves import Illegal, NotAMove, read_move
from reason_tree_verifiers.chess.plans import Flaw, TooLarge, Walk
from reason_tree_verifiers.chess.problem import (
    Allows,
    Answer,
    Certificate,
    ChessProblem,
    Mates,
    Misses,
    NoMate,
    Plain,
    side,
)
from reason_tree_verifiers.shared.wording import count

_CERTIFICATE: TypeAdapter[Certificate] = TypeAdapter(Certificate)


def verify(problem: ChessProblem, answer: Any, certificate: Any) -> Verdict:
    board = chess.Board(problem.fen)
    given = None if answer is None else Answer.model_validate(answer)
    try:
        match _CERTIFICATE.validate_python(certificate), given:
            case Mates() as proof, Answer() as move:
                claim = _claim(problem, _mates(problem, board, move, proof))
                return Solved(claim, text=_text(problem, move))
            case Misses() as proof, Answer() as move:
                return _refuted(problem, move, _misses(problem, board, move, proof))
            case Allows() as proof, Answer() as move:
                return _refuted(problem, move, _allows(problem, board, move, proof))
            case Plain(kind="illegal"), Answer() as move:
                return Refuted(_claim(problem, _illegal(board, move)), text=move.move)
            case NoMate() as proof, None:
                return NoSolution(_claim(problem, _no_mate(problem, board, proof)))
            case Plain(kind="game_over"), None:
                return NoSolution(_claim(problem, _game_over(board)))
    except (Flaw, NotAMove) as flaw:
        return Rejected(str(flaw))
    except TooLarge as error:
        return CouldNotRun(str(error), "too_large")
    return Rejected("this kind of certificate does not go with this answer")


def _claim(problem: ChessProblem, finding: str) -> str:
    """Name the whole question, so that a result cannot be moved to another one."""
    question = f"Position: {problem.fen}"
    if problem.mate:
        question += f"; asked for mate in {problem.mate}"
    if problem.repeated:
        question += f"; positions already seen twice: {len(problem.repeated)}"
    return f"{finding}. {question}."


def _refuted(problem: ChessProblem, answer: Answer, finding: str) -> Refuted:
    return Refuted(_claim(problem, finding), text=_text(problem, answer))


def _text(problem: ChessProblem, answer: Answer) -> str:
    """An answer that has been checked, in words."""
    line = chess.Board(problem.fen).variation_san(map(chess.Move.from_uci, answer.line))
    mate = f", mate in {answer.mate_in}" if answer.mate_in else ""
    return f"{answer.san}{mate} ({line})"


def _mates(problem: ChessProblem, board: chess.Board, answer: Answer, proof: Mates) -> str:
    _legal(board, answer)
    walk = Walk(board, proof.attack, board.turn, problem.repeated)
    moves = walk.mate_in()
    if problem.mate and moves > problem.mate:
        raise Flaw(
            f"the mate takes {count(moves, 'move')}, and mate in {problem.mate} was asked for"
        )
    if answer.mate_in != moves:
        raise Flaw(f"the certificate mates in {moves}, and the answer's mate_in differs")
    if len(answer.line) != 2 * moves - 1 or not walk.follows(answer.line):
        raise Flaw("the line is not a longest line of the certificate")
    return f"{answer.san} forces mate in at most {count(moves, 'move')}, against every defence"


def _no_mate(problem: ChessProblem, board: chess.Board, proof: NoMate) -> str:
    moves = _asked(problem)
    Walk(board, proof.defence, board.turn, problem.repeated).survives(moves)
    return f"{side(board.turn)} has no forced mate in {count(moves, 'move')} or fewer"


def _misses(problem: ChessProblem, board: chess.Board, answer: Answer, proof: Misses) -> str:
    moves, attacker = _asked(problem), board.turn
    board.push(_legal(board, answer))
    walk = Walk(board, proof.defence, attacker, problem.repeated)
    walk.survives(moves - 1)
    if answer.mate_in is not None or not walk.follows(answer.line[1:]):
        raise Flaw("the line must follow the defence, and mate_in must be null")
    finding = f"{answer.san} does not force mate in {count(moves, 'move')} or fewer"
    if len(answer.line) > 1:
        return f"{finding}: {board.san(chess.Move.from_uci(answer.line[1]))} defends"
    return f"{finding}: it is stalemate" if board.is_stalemate() else finding


def _allows(problem: ChessProblem, board: chess.Board, answer: Answer, proof: Allows) -> str:
    opponent = not board.turn
    instead = next((move for move in board.legal_moves if move.uci() == proof.instead), None)
    if instead is None:
        raise Flaw("the move offered instead is not legal")
    board.push(_legal(board, answer))
    attack = Walk(board, proof.attack, opponent, problem.repeated)
    moves = attack.mate_in()
    if len(answer.line) != 2 * moves or not attack.follows(answer.line[1:]):
        raise Flaw("the line is not a longest line of the certificate")
    if answer.mate_in is not None:
        raise Flaw("mate_in must be null for a move that is mated")
    reply = board.san(chess.Move.from_uci(answer.line[1]))
    board.pop()
    other = board.san_and_push(instead)
    Walk(board, proof.defence, opponent, problem.repeated).survives(moves)
    return (
        f"{answer.san} allows {reply}, which forces mate in at most {count(moves, 'move')}; "
        f"after {other}, {side(opponent)} has no forced mate in {moves} or fewer"
    )


def _illegal(board: chess.Board, answer: Answer) -> str:
    move = read_move(board, answer.move)
    if not isinstance(move, Illegal):
        raise Flaw(f"{answer.move} is a legal move")
    if (answer.move, answer.san, answer.line, answer.mate_in) != (move.text, None, [], None):
        raise Flaw("an illegal move is written plainly, and has no SAN, line or mate")
    return f"{move.text} is illegal: {move.why}"


def _game_over(board: chess.Board) -> str:
    if any(board.legal_moves):
        raise Flaw("there is a legal move")
    ending = "checkmated" if board.is_check() else "stalemated"
    return f"{side(board.turn)} has no legal move, being {ending}"


def _legal(board: chess.Board, answer: Answer) -> chess.Move:
    move = next((move for move in board.legal_moves if move.uci() == answer.move), None)
    if move is None:
        raise Flaw(f"{answer.move!r} is not a legal move in UCI")
    if answer.san != board.san(move) or answer.line[:1] != [answer.move]:
        raise Flaw("the answer's move, SAN and line do not agree")
    return move


def _asked(problem: ChessProblem) -> int:
    if problem.mate is None:
        raise Flaw("the problem asks for no mate")
    return problem.mate


verifier = Verifier("chess", ChessProblem, verify, timeout=600)
