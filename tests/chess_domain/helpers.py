import chess


def answer_of(fen, *line):
    san = chess.Board(fen).san(chess.Move.from_uci(line[0]))
    return {"move": line[0], "san": san, "line": list(line), "mate_in": None}
