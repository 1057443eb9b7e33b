"""Reading positions, marking benchmark cases, and the engine as a proposer."""

import shutil
import sys
from pathlib import Path

import chess
import pytest
import zstandard

from reason_tree import check, solve
from reason_tree.contract import InputError
from reason_tree_adapters.chess import domain
from stress.sizes import capped

EXAMPLES = Path(__file__).parents[2] / "examples" / "chess"
PUZZLES = (EXAMPLES / "puzzles.csv").read_text()
SMOTHERED = "5r1k/6pp/7N/3Q4/8/8/8/6K1 w - -"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", PUZZLES),
        ("headless.csv", PUZZLES.split("\n", 1)[1]),
        (
            "excel.csv",
            "\ufeffMy puzzles;;\r\n;;\r\n" + PUZZLES.replace(",", ";").replace("\n", "\r\n"),
        ),
        ("packed.csv.zst", zstandard.compress(PUZZLES.encode())),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_lichess_row_starts_after_its_first_move(read, name, content):
    problems = read(name, content)
    assert [problem.id for problem in problems] == ["scholar", "smother", "fork"]
    assert problems[1].model_dump() == {
        "id": "smother",
        "fen": f"{SMOTHERED} 1 2",
        "mate": None,
        "repeated": (),
    }


@pytest.mark.parametrize(
    "line",
    [SMOTHERED, f"{SMOTHERED} 0 1", f"{SMOTHERED} bm #2; 00:01;", f"{SMOTHERED} bm Qg8+; dm 2;"],
)
def test_the_solution_never_reaches_the_problem(read, line):
    (problem,) = read("one.epd", f"# A comment\n\n{line}\n")
    assert (problem.fen, problem.mate) == (f"{SMOTHERED} 0 1", None)


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        (" 0 1 moves g1h1 g7h6", "moves follow"),
        *((ending, "two counters") for ending in (" 0 1 +2+0", " 3+3 99 80", ";99;80", " - 99 80")),
        (" 99. Qg8+", "two counters"),
    ],
)
def test_what_would_change_the_position_is_not_passed_over(read, ending, words):
    with pytest.raises(InputError, match=words):
        read("one.fen", SMOTHERED + ending)


def test_a_game_from_a_fen_may_be_numbered_as_it_was_played(read):
    (problem,) = read("game.pgn", f'[FEN "{SMOTHERED} 0 1"]\n31. Qg8+ Rxg8 32. Nf7#')
    assert chess.Board(problem.fen).is_checkmate()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("line.fen.zst", b"8" * 2_000_000, "longer than 1,000,000 characters"),
        ("game.pgn.zst", b"Nf3 Nf6 Ng1 Ng8\n" * 20_000, "limit of 20,000 half-moves"),
    ],
    ids=["line", "game"],
)
@pytest.mark.slow
def test_input_past_a_limit_is_refused_quickly(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(zstandard.compress(content))
    done = capped("solve", "chess", tmp_path / name, megabytes=300, seconds=5)
    assert (done.returncode, words in done.stderr) == (2, True)


def test_a_bad_row_does_not_stop_the_rest(read):
    rows = read("some.csv", PUZZLES.replace("g8h8 ", "g8g1 "))
    assert [isinstance(row, InputError) for row in rows] == [False, True, False]
    assert rows[1].row == 3


GAME = """[Event "?"]

1.e4 {a (comment
of two lines} e5 (1... c5 (1... d5) 2. c3) $1 2. Nf3!? ; why
Nc6 *
"""


@pytest.mark.parametrize(("ply", "moves"), [(None, "e4 e5 Nf3 Nc6"), (1, "e4"), (0, "")])
def test_a_game_starts_at_its_end_or_at_a_ply(read, ply, moves):
    board = chess.Board()
    for san in moves.split():
        board.push_san(san)
    assert read("game.pgn", GAME, ply=ply)[0].fen == board.fen()


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        (GAME.replace("Nf3", "Mf3"), "not a move"),
        (GAME.replace("Nc6", "Nc9"), "not a move"),
        (GAME.replace("Nc6", "Nc5"), "illegal"),
        (GAME.replace("Nc6", "--"), "not a move"),
        (GAME.replace("2. Nf3", "3. Nf3"), "numbered 3."),
        (GAME.replace("Nc6", "Nc6 Ng1 Nb8 Nf3 " * 4), "fivefold"),
        (GAME.replace("2. c3)", "2. c3"), "no partner"),
        (GAME.replace("}", ""), "no partner"),
        (GAME.replace('Event "?"', 'Variant "Chess960"'), "Chess960"),
    ],
)
def test_a_game_that_does_not_parse_is_a_bad_row(read, broken, words):
    first, bad, last = read("games.pgn", GAME + broken + GAME)
    assert first == last
    assert words in str(bad)
    assert bad.row == 2


@pytest.mark.slow
def test_the_command_line(cli, tmp_path):
    ran = cli("solve", "chess", "examples/chess/legal-trap.pgn", "-o", tmp_path / "mate.json")
    assert ran.returncode == 0
    assert "Bxf7+ forces mate in at most 2 moves" in ran.stdout
    assert "♚" in ran.stdout
    assert cli("verify", tmp_path / "mate.json").returncode == 0
    piped = cli("solve", "chess", "-", "--json", "--max-nodes", 5000, input=PUZZLES)
    assert [row["answer"]["san"] for row in piped.rows] == ["Qxf7#", "Qg8+", "Nc7+"]


@pytest.mark.parametrize("name", ["puzzles.csv", "mates.epd"])
def test_cases_are_marked_against_their_keys(name):
    for case in domain.cases(EXAMPLES / name):
        marks = domain.grade(solve("chess", case.problem, max_nodes=5000), case.key)
        assert (marks["right"], marks["illegal"], marks["false_verified"]) == (True, False, False)
        marks = domain.grade(check("chess", case.problem, "h3h4"), case.key)
        assert (marks["right"], marks["illegal"], marks["false_verified"]) == (False, True, False)


STOCKFISH = shutil.which("stockfish") or shutil.which("/usr/games/stockfish")


@pytest.mark.slow
@pytest.mark.skipif(not STOCKFISH, reason="needs Stockfish")
def test_an_engine_leads_the_prover_to_a_mate_beyond_its_budget():
    fen, limits = "8/8/8/8/8/2k5/8/K5Q1 w - -", {"mate": 8, "max_nodes": 12_000}
    assert solve("chess", fen, **limits).label == "unverified"
    assert solve("chess", fen, engine=STOCKFISH, **limits).outcome == "solved"


FAULTY = """#!{python}
import sys
for line in sys.stdin:
    if line.startswith("uci") and "new" not in line: print("uciok", flush=True)
    if line.startswith("isready"): print("readyok", flush=True)
    if line.startswith("go"): {go}
"""


@pytest.mark.parametrize(
    "go",
    [
        'print("info score mate 3 pv e2e4\\nbestmove e2e4", flush=True)',
        'print("info score mate 1\\nbestmove e2e8", flush=True)',
        "sys.exit()",
    ],
)
def test_an_engine_is_not_believed(tmp_path, go):
    engine = tmp_path / "engine"
    engine.write_text(FAULTY.format(python=sys.executable, go=go))
    engine.chmod(0o755)
    result = solve("chess", chess.STARTING_FEN, engine=engine, max_nodes=3000)
    assert (result.label, result.answer["mate_in"]) == ("unverified", None)
    assert result.warnings or result.details["engine_questions"]


def test_a_missing_engine_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="--engine"):
        solve("chess", SMOTHERED, engine=tmp_path / "nothing")


@pytest.mark.slow
def test_a_side_with_two_kings_is_not_said_to_have_none(cli):
    ran = cli("solve", "chess", "8/8/8/8/8/8/8/KK5k w")
    assert ran.stderr.endswith(": a side has more than one king\n")
