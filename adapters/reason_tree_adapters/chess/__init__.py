"""Chess: a forced mate or gain is verified, and any other best move is an opinion."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import chess
from pydantic import Field

from reason_tree.contract import Budget, Domain, InputError, Record, Result, Run, write_whole
from reason_tree_adapters.chess.benchmark import cases, grade
from reason_tree_adapters.chess.checking import read_answer
from reason_tree_adapters.chess.conclude import choosing, conclude
from reason_tree_adapters.chess.engine import searching
from reason_tree_adapters.chess.notation import LenientChessProblem
from reason_tree_adapters.chess.pictures import picture
from reason_tree_adapters.chess.read import ChessRow, rows
from reason_tree_adapters.chess.rules import IS_STAND_IN
from reason_tree_verifiers.chess.problem import MAX_GAIN, MAX_MATE, MAX_WITHIN, ChessProblem

MATE_NODES = 10_000
"""The first search for a mate gets a hundredth of the budget, or up to a tenth to have these."""
_ONE_PROOF = "--pgn writes one proof; give one position, and any answer with --answer"


class Options(Record):
    mate: int | None = Field(
        default=None,
        ge=1,
        le=MAX_MATE,
        description="Prove a mate in at most this many moves, or that there is none.",
    )
    gain: int | None = Field(
        default=None,
        ge=1,
        le=MAX_GAIN,
        description="Prove that the best move mates, or wins this many points and keeps them.",
    )
    within: int | None = Field(
        default=None, ge=1, le=MAX_WITHIN, description="The most moves that --gain may take."
    )
    only: bool = Field(
        default=False, description="Also prove that no other first move does it, or show one."
    )
    pgn: Path | None = Field(
        default=None,
        description="Write the proof here, as PGN with variations.",
        json_schema_extra={"writes": True},
    )
    ply: int | None = Field(
        default=None,
        ge=0,
        description="Start after this many half-moves of a PGN game, or of a CSV row's Moves.",
    )
    engine: Path | None = Field(
        default=None,
        description="A UCI engine that chooses the move, and advises the prover.",
        json_schema_extra={"runs": True},
    )


def _rows(source: str | None, options: Options) -> Iterator[ChessRow | InputError]:
    if not (source or "").strip():
        raise InputError("give a FEN in quotes, or a FEN, EPD, PGN or Lichess CSV file")
    return rows(str(source), options.ply)


def _posed(row: ChessRow, options: Options, mate: int | None) -> ChessProblem:
    return row.problem(mate, gain=options.gain, within=options.within, only=options.only)


def read(
    source: str | None, options: Options
) -> ChessProblem | Iterator[ChessProblem | InputError]:
    problems = (
        _posed(row, options, options.mate) if isinstance(row, ChessRow) else row
        for row in _rows(source, options)
    )
    match list(islice(problems, 2)):
        case []:
            raise InputError(f"{source}: there is no position in it")
        case [InputError() as error]:
            raise error
        case [ChessProblem() as problem]:
            return problem
        case _ if options.pgn:
            raise InputError(_ONE_PROOF, field="pgn")
        case first:
            return chain(first, problems)


def read_answered(
    source: str | None, options: Options
) -> Iterator[tuple[ChessProblem, str] | InputError]:
    """A row's `dm` is its question, unless a flag asks another."""
    if options.pgn:
        raise InputError(_ONE_PROOF, field="pgn")
    for number, row in enumerate(_rows(source, options), 1):
        if isinstance(row, InputError):
            yield row
            continue
        mate = options.mate or (None if options.gain else row.stipulation())
        try:
            problem = _posed(row, options, mate)
        except InputError as error:
            yield InputError(f"problem {number}: {error}", row=number)
            continue
        for answer in row.answers() or [""]:
            yield problem, answer


def act(run: Run[ChessProblem], result: Result) -> None:
    if run.options.pgn:
        from reason_tree_adapters.chess.export import proof_as_pgn

        write_whole(run.options.pgn, proof_as_pgn(result))


def interpret(run: Run[ChessProblem]) -> ChessProblem:
    if IS_STAND_IN:
        run.warn("rust-chess is not installed, so the search used python-chess's slower rules.")
    if move := run.problem.guessed_move:
        run.warn(
            f"The row was read as a Lichess puzzle, which starts after the first of Moves: {move}. "
            "Give --ply 0 for the FEN as it stands, or --ply 1 to confirm this."
        )
    return run.problem


def strategy(run: Run[ChessProblem]) -> str:
    """Most mates fall to a short proof search. Alphabeta hands it any others that it sees."""
    if run.problem.mate:
        return "proof@95%,alphabeta"
    share = max(1, min(100 * MATE_NODES // nodes, 10)) if (nodes := run.budget.nodes) else 1
    if run.options.engine:  # The engine chooses the move, and `conclude` takes it from there.
        return f"proof@{share}%"
    # A gain's own proof covers mates, so those nodes are better spent on the choice.
    return choosing(run.problem) if run.problem.gain else f"proof@{share}%,settle"


def examples(folder: Path) -> list[ChessProblem]:
    return [
        LenientChessProblem(fen="5r1k/6pp/7N/3Q4/8/8/8/6K1 w - - 0 1"),
        LenientChessProblem(fen="r3k3/1P6/8/3pP3/8/8/8/4K2R w Kq d6 0 2", mate=2),
    ]


domain = Domain[ChessProblem](
    name="chess",
    summary="The best move in a position; a forced mate comes with every defence. "
    "INPUT is a FEN, or a FEN, EPD, PGN or Lichess CSV file.",
    problem=LenientChessProblem,
    options=Options,
    read=read,
    interpret=interpret,
    read_answered=read_answered,
    adapter=lambda run: searching(
        run, run.problem, chess.Board(run.problem.fen).turn, run.problem.mate
    ),
    act=act,
    strategy=strategy,
    budget=Budget(nodes=2_000_000),
    conclude=conclude,
    judge=read_answer,
    picture=picture,
    examples=examples,
    cases=cases,
    grade=grade,
)
