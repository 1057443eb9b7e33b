"""A file or a pasted game is read whole and as it was meant, or else refused with the cause."""

import bz2
import gzip
import json
import lzma
import struct

import chess
import pytest
import zstandard

from reason_tree import check, solve, verify
from reason_tree.contract import InputError

SMOTHERED = "5r1k/6pp/7N/3Q4/8/8/8/6K1 w - -"
BEFORE = "5rk1/6pp/7N/3Q4/8/8/8/6K1 b - - 0 1"
ROWS = "".join(f'{SMOTHERED} id "{number**5}";\n' for number in range(40)).encode()
PACKERS = {"zst": zstandard.compress, "gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


def after(moves):
    board = chess.Board()
    for san in moves.split():
        board.push_san(san)
    return board.fen()


@pytest.mark.parametrize("suffix", PACKERS)
def test_every_frame_of_a_compressed_file_is_read(read, suffix):
    frames = b"".join(map(PACKERS[suffix], (ROWS[:777], b"", ROWS[777:])))
    assert read(f"a.epd.{suffix}", frames) == read("a.epd", ROWS)


def test_the_skippable_frames_of_pzstd_are_passed_over(read):
    skippable = struct.pack("<III", 0x184D2A50, 4, 0)
    assert len(read("a.epd.zst", (skippable + zstandard.compress(ROWS)) * 2)) == 80


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("whole_frames", [0, 1])
@pytest.mark.parametrize("kept", [20, 100, -1])
def test_a_compressed_file_that_is_cut_short_is_refused(read, suffix, whole_frames, kept):
    frame = PACKERS[suffix](ROWS)
    with pytest.raises(InputError, match="cut short"):
        read(f"a.epd.{suffix}", frame * whole_frames + frame[:kept])


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_file_that_is_not_packed_as_its_name_says(read, suffix):
    with pytest.raises(InputError, match="cannot unpack"):
        read(f"a.epd.{suffix}", ROWS)


@pytest.mark.slow
def test_half_a_download_exits_2(cli, tmp_path):
    (tmp_path / "cut.epd.zst").write_bytes((zstandard.compress(ROWS) * 2)[:-50])
    ran = cli("solve", "chess", tmp_path / "cut.epd.zst", "--mate", 2, "--json", "--jobs", 1)
    assert ran.returncode == 2
    assert "cut short" in ran.stdout + ran.stderr


@pytest.mark.parametrize(
    ("header", "row", "lost"),
    [
        ("", "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1", "kq - 0 1"),
        ("", f"{SMOTHERED} 99 80", "9 80"),
        ("", f"{SMOTHERED} 99 80", " 99 80"),
        ("", f"{SMOTHERED} hmvc 99;", "9;"),
        ("id,fen\n", f"a,{SMOTHERED} 99 80", "9 80"),
        ("", f"a,{BEFORE},g8h8 d5g8 f8g8 h6f7,1500", " f8g8 h6f7,1500"),
    ],
)
def test_a_last_row_that_is_cut_in_half_is_a_bad_row(read, header, row, lost):
    first, last = read("rows.txt", f"{header}{row}\n{row}")
    assert first == last
    first, cut = read("rows.txt", f"{header}{row}\n{row.removesuffix(lost)}")
    assert first == last
    assert "ends in the middle of this row" in str(cut)


def test_a_shorter_last_row_that_ends_its_line_is_whole(read):
    first, last = read("rows.fen", f"{SMOTHERED} 0 1\n{SMOTHERED}\n")
    assert first == last


def test_no_cut_of_a_game_is_read_as_another_position(read):
    game = (
        '[Event "?"]\n[Result "1-0"]\n[FEN "r3k3/8/8/8/8/8/8/R3K3 w Qq - 0 1"]\n\n1. O-O-O Ra2 1-0'
    )
    for kept in range(1, len(game)):
        with pytest.raises(InputError):
            read("cut.pgn", game[:kept])
    assert read("whole.pgn", game)[0].fen == "4k3/8/8/8/8/8/r7/2KR4 w - - 2 2"


@pytest.mark.parametrize(
    ("game", "words"),
    [
        ("1. e4 e5; 2. Bc4 Nc6; 3. Qh5 Nf6", "; starts a comment"),
        ("1. e4 e5; 2. Bc4 Nc6\n*", "; starts a comment"),
        ("1. e4; e5; Bc4", "; starts a comment"),
        ("1. e4 e5 ; the open game 2. Bc4 Nc6", "; starts a comment"),
        ("1. e4 e5; 2. Bc4 Nc6\n3. Qh5", "numbered 3."),
        ("1. e4 e5 {good 2. Bc4 Nc6 {solid} *", "no partner"),
        ("1. e4 e5 {good\n2. Bc4 Nc6\n{solid} *", "no partner"),
        (f'[FEN "{SMOTHERED}"] {{go 1. Qd1 Ra8 {{back}} 2. Qd2 *', "no partner"),
        ("1. e4 e5 (1... c5; 2. Nf3) 2. Bc4", "no partner"),
        *((f"1. e4 {null}\n", "null move") for null in ("--", "Z0", "0000", "@@@@")),
        ("12. Nf3 Nf6 *", "numbered 12."),
        ("1... Nf3", "numbered 1..."),
        ("1 e4 e5 3 Nf3", "numbered 3."),
        (f'[FEN "{SMOTHERED}"] 1... Kg2 *', "numbered 1..."),
        ('[SetUp "1"] 1. e4 *', "no FEN tag"),
    ],
)
def test_a_game_that_may_have_lost_moves_is_refused(read, game, words):
    with pytest.raises(InputError, match=words):
        read("game.pgn", game)


@pytest.mark.parametrize(
    "game",
    [
        "1. e4 e5;\n2. Bc4 ; the bishop's opening",
        "1. e4 e5 ; 2. Nf3 is usual\n2. Bc4",
        "1. e4 e5 2. Bc4 ; 2. Nf3 is usual\n*",
        "1. e4 {a { is only text} e5 2. Bc4",
        "1 e4 1 ... e5 2 Bc4 1 – 0",
        '[Event "?"]\n[Annotator "A"]\n[Annotator "B"]\n1. e4 e5 2. Bc4 ½–½',
    ],
)
def test_a_comment_that_hides_nothing_is_only_a_comment(read, game):
    assert [problem.fen for problem in read("game.pgn", game)] == [after("e4 e5 Bc4")]


def test_castling_written_as_two_zeros_is_a_move(read):
    moves = "e4 e5 Nf3 Nc6 Bc4 Bc5"
    assert read("game.pgn", f"{moves} 00\n")[0].fen == after(f"{moves} O-O")


def test_a_comment_left_open_does_not_swallow_the_next_game(read):
    bad, good = read("games.pgn", '[White "A"]\n1. e4 {oh\n[White "B"]\n1. d4 {ah} *')
    assert ("no partner" in str(bad), good.fen) == (True, after("d4"))


@pytest.mark.parametrize("rest", ["w", "w -"])
def test_a_fen_must_say_whether_en_passant_is_possible_where_it_could_be(rest):
    with pytest.raises(InputError, match=r"en passant; write .* w - g6"):
        solve("chess", f"5Kbr/7k/7p/6pP/7N/8/8/8 {rest}", mate=1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (f"fen,moves\n{SMOTHERED},d5g8 f8g8 h6f7\n", "--ply 0"),
        (f"PuzzleId,FEN\na,{SMOTHERED}\n", "--ply 0"),
        (f"FEN,fen\n{SMOTHERED},{BEFORE}\n", "two columns"),
        (f"fen,variant\n{SMOTHERED},atomic\n", "variant atomic"),
        (f'{SMOTHERED} id "a";{BEFORE}\n', "second FEN"),
    ],
)
def test_a_row_with_two_readings_is_refused(read, content, words):
    with pytest.raises(InputError, match=words):
        read("rows.txt", content)


@pytest.mark.parametrize(
    ("fen", "moves", "ply"), [(SMOTHERED, "Qg8+ Rxg8 Nf7#", 0), (BEFORE, "g8h8", 1)]
)
def test_ply_says_where_a_row_starts(read, fen, moves, ply):
    (problem,) = read("rows.csv", f"fen,moves\n{fen},{moves}\n", ply=ply)
    assert (chess.Board(problem.fen).epd(), problem.guessed_move) == (SMOTHERED, None)


@pytest.mark.parametrize("content", [f"{SMOTHERED}\n", f"fen,moves\n{BEFORE},g8h8\n"])
def test_ply_cannot_pass_the_moves_of_a_row(read, content):
    with pytest.raises(InputError, match="--ply"):
        read("rows.txt", content, ply=2)


@pytest.mark.parametrize(("name", "guess"), [("PuzzleId", None), ("id", "g8h8")])
def test_a_row_that_only_looks_like_lichess_records_the_guess(read, name, guess):
    (problem,) = read("rows.csv", f"{name},FEN,Moves\na,{BEFORE},g8h8 d5g8 f8g8 h6f7\n")
    result = solve("chess", problem, mate=2)
    saved = json.loads(result.model_dump_json())
    assert (result.answer["san"], saved["problem"].get("guessed_move")) == ("Qg8+", guess)
    assert ["--ply 0" in warning for warning in result.warnings] == ([True] if guess else [])
    assert verify(saved)


def test_a_row_numbered_with_a_hash_is_no_comment(read):
    problems = read("rows.csv", f"id,fen\n# Easy\n#1,{SMOTHERED}\n% Hard\n#2,{BEFORE}\n")
    assert [problem.id for problem in problems] == ["#1", "#2"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_as_excel_saves_it(read, encoding):
    (problem,) = read("rows.txt", f"id\tfen\r\nRéti\t{SMOTHERED}\r\n".encode(encoding))
    assert (problem.id, problem.fen) == ("Réti", f"{SMOTHERED} 0 1")


@pytest.mark.parametrize("text", [f"id,fen\na,{SMOTHERED}\n", f'[FEN "{SMOTHERED}"] *\n'])
def test_text_pasted_from_a_chat_or_a_document(read, text):
    assert read("pasted.txt", f"```text\n{text.replace('-', '–')}```\n") == read("clean.txt", text)


def test_a_nul_may_end_a_line_but_not_fill_a_file(read):
    assert read("a.epd", ROWS.replace(b"\n", b"\0\n")) == read("a.epd", ROWS)
    with pytest.raises(InputError, match="not text"):
        read("a.epd", ROWS + bytes(512))


def test_a_capital_b_that_may_be_a_pawn_is_pointed_out():
    result = check("chess", "4k3/8/n7/1P6/8/8/8/4K3 w - -", "Bxa6")
    assert (result.outcome, "bxa6" in result.warnings[0]) == ("refuted", True)
