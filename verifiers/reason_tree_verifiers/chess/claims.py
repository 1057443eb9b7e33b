"""The wording of what `verify` has established. Nothing here decides a verdict."""

import chess

from reason_tree_verifiers.chess.certificate import Answer, LineMove, WrittenMove
from reason_tree_verifiers.chess.problem import ChessProblem, side
from reason_tree_verifiers.shared.wording import count

_GAIN_TERMS = (
    "Pieces count 1, 3, 3, 5 and 9, promotions included. A gain is made by a move that is not "
    "check, and must survive one free move by the defender and every run of captures, promotions "
    "and replies to check after it, which a side that is not in check may stop. A capture or "
    "promotion with check that reaches the gain does not use up a move. A draw is no gain."
)


def claim(problem: ChessProblem, finding: str) -> str:
    """Name the whole question, so that a result cannot be moved to another one."""
    question = f"Position: {problem.fen}"
    if problem.mate:
        question += f"; asked for mate in {problem.mate}"
    if problem.gain:
        question += f"; asked for a gain of {problem.gain}"
        question += f" within {problem.within}" if problem.within else ""
    if problem.only:
        question += "; asked for the only such move"
    if problem.repeated:
        question += f"; positions already seen twice: {len(problem.repeated)}"
    terms = f" {_GAIN_TERMS}" if problem.gain else ""
    return f"{finding}. {question}.{terms}"


def answer_text(problem: ChessProblem, answer: Answer, blamed: LineMove | None) -> str:
    if answer.san is None:
        return answer.move
    line = chess.Board(problem.fen).variation_san(map(chess.Move.from_uci, answer.line))
    mate = f", mate in {answer.mate_in}" if answer.mate_in else ""
    return f"{blamed.answer.san or blamed.answer.move if blamed else answer.san}{mate} ({line})"


def mates(answer: Answer, moves: int) -> str:
    return f"{answer.san} forces mate in at most {count(moves, 'move')}, against every defence"


def gains(answer: Answer, points: int, moves: int) -> str:
    return (
        f"{answer.san} wins at least {count(points, 'point')} or mates, "
        f"in at most {count(moves, 'move')}, against every defence"
    )


def _task(problem: ChessProblem) -> str:
    goal = f"a gain of {count(problem.gain, 'point')} or mate" if problem.gain else "mate"
    return f"{goal} in {count(problem.mate or problem.within or 0, 'move')} or fewer"


def no_gain(problem: ChessProblem, board: chess.Board) -> str:
    return f"{side(board.turn)} cannot force {_task(problem)}"


def only(problem: ChessProblem, finding: str) -> str:
    return f"{finding}, and no other move forces {_task(problem)}"


def cooked(problem: ChessProblem, key: str, cook: str) -> str:
    return f"There is no single key: both {key} and {cook} force {_task(problem)}"


def whole_line(problem: ChessProblem, finding: str) -> str:
    mover, time = side(chess.Board(problem.fen).turn), " in time" if problem.mate else ""
    if problem.gain:
        return f"{finding}; {mover}'s later moves in the line, up to the gain, still force it"
    return f"{finding}; each later move by {mover} in the line also forces mate{time}"


def bad_line(board: chess.Board, finding: str) -> str:
    return f"After {board.root().variation_san(board.move_stack)}, {finding}"


def no_mate(board: chess.Board, moves: int) -> str:
    return f"{side(board.turn)} has no forced mate in {count(moves, 'move')} or fewer"


def misses(problem: ChessProblem, after: chess.Board, answer: Answer) -> str:
    finding = f"{answer.san} does not force {_task(problem)}"
    if len(answer.line) > 1:
        return f"{finding}: {after.san(chess.Move.from_uci(answer.line[1]))} defends"
    return f"{finding}: it is stalemate" if after.is_stalemate() else finding


def allows(after: chess.Board, answer: Answer, moves: int, instead: str) -> str:
    reply = after.san(chess.Move.from_uci(answer.line[1]))
    return (
        f"{answer.san} allows {reply}, which forces mate in at most {count(moves, 'move')}; "
        f"after {instead}, {side(after.turn)} has no forced mate in {moves} or fewer"
    )


def game_over(board: chess.Board) -> str:
    ending = "checkmated" if board.is_check() else "stalemated"
    return f"{side(board.turn)} has no legal move, being {ending}"


def illegal(written: WrittenMove) -> str:
    return f"{written.text} is illegal: {_why_illegal(written)}"


def _why_illegal(written: WrittenMove) -> str:
    board, file, rank = written.board, written.file, written.rank
    if written.wing:
        return _why_no_castling(board, written.wing)
    if not written.moves:
        kind = chess.piece_name(written.piece) if written.piece else "piece"
        place = f" on {file}{rank}" if file and rank else f" on the {file}-file" if file else ""
        place = place or (f" on rank {rank}" if rank else "")
        return f"it is {side(board.turn)}'s move, with no {kind}{place}"
    reasons = list(dict.fromkeys(_why_not(board, move) for move in written.moves))
    return " and ".join([why for why in reasons if "cannot reach" not in why] or reasons)


def _why_not(board: chess.Board, move: chess.Move) -> str:
    source, target = move.from_square, move.to_square
    mover, pawn = _piece(board, source), board.piece_type_at(source) == chess.PAWN
    if not _reaches(board, source, target):
        return f"{mover} cannot reach {chess.square_name(target)}"
    straight = pawn and chess.square_file(source) == chess.square_file(target)
    way = chess.between(source, target) | (chess.BB_SQUARES[target] if straight else 0)
    if blockers := list(chess.scan_forward(way & board.occupied)):
        first = min(blockers, key=lambda square: chess.square_distance(source, square))
        return f"{_piece(board, first)} blocks {mover}"
    if board.color_at(target) == board.turn:
        return _piece(board, target).replace("the", f"{side(board.turn)}'s own") + " is in the way"
    if pawn and not straight and not board.piece_at(target) and target != board.ep_square:
        return f"{mover} has nothing to capture on {chess.square_name(target)}"
    promotes = pawn and chess.square_rank(target) in (0, 7)
    if move.promotion and not promotes:
        return "only a pawn that reaches the last rank promotes"
    if promotes and move.promotion in (None, chess.KING):
        return f"{mover} must promote to a queen, rook, bishop or knight"
    after = board.copy(stack=False)
    after.push(move)
    king = chess.msb(after.kings & after.occupied_co[board.turn])
    attacker = _piece(after, chess.lsb(after.attackers_mask(after.turn, king)))
    if king == target:
        return f"{attacker} would attack the king on {chess.square_name(king)}"
    if board.is_check():
        return f"it leaves the king in check from {attacker}"
    return f"{mover} is pinned to the king by {attacker}"


def _reaches(board: chess.Board, source: chess.Square, target: chess.Square) -> bool:
    """Whether the piece could go there on an empty board, capturing or not."""
    alone = chess.BaseBoard.empty()
    alone.set_piece_at(source, board.piece_at(source))
    ahead = (target - source) * (1 if board.turn else -1)
    unmoved = chess.square_rank(source) == (1 if board.turn else 6)
    pushes = bool(alone.pawns) and (ahead == 8 or (ahead == 16 and unmoved))
    return pushes or target in alone.attacks(source)


def _why_no_castling(board: chess.Board, wing: str) -> str:
    king = chess.E1 if board.turn else chess.E8
    rook, target = (king + 3, king + 2) if wing == "kingside" else (king - 4, king - 2)
    if not board.clean_castling_rights() & chess.BB_SQUARES[rook]:
        return f"{side(board.turn)} has no right to castle {wing}"
    if blockers := chess.between(king, rook) & board.occupied:
        return f"{_piece(board, chess.lsb(blockers))} blocks castling"
    path = {king: "out of", (king + target) // 2: "through", target: "into"}
    square = next(square for square in path if board.is_attacked_by(not board.turn, square))
    attacker = _piece(board, chess.lsb(board.attackers_mask(not board.turn, square)))
    attack = f"{attacker} attacks {chess.square_name(square)}"
    return f"the king cannot castle {path[square]} check, and {attack}"


def _piece(board: chess.Board, square: chess.Square) -> str:
    name = chess.piece_name(board.piece_type_at(square) or chess.PAWN)
    return f"the {name} on {chess.square_name(square)}"
