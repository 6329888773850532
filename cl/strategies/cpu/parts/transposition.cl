## Between WIDTH runs of `size` values, which start `pitch` apart, and `size` vectors that hold a value of each run.
## Runs move in pieces of 16 bytes, within which shuffles are cheapest. The last piece may pass a run's end.
<%page args="space"/>\
<%
    piece = geometry.width // 4
    starts = range(0, geometry.width, piece)
    evens, odds = [], []
    for start in starts:
        for side in "ab":
            for k in range(start, start + piece):
                (odds if k % 2 else evens).append(f"{side}.s{k:x}")
    quarters = ["lo.lo", "lo.hi", "hi.lo", "hi.hi"]
%>\
#define PIECE ${piece}

typedef struct __attribute__((packed)) { ${scalar}${piece} values; } piece;

// Each of the four pieces of these vectors makes a square.
FUNCTION void transpose_pieces(real* squares)
{
    UNROLL for (int round = 1; round < PIECE; round *= 2) {
        real dealt[PIECE];
        UNROLL for (int i = 0; i < PIECE / 2; i++) {
            const real a = squares[2 * i], b = squares[2 * i + 1];
            dealt[i] = (real)(${", ".join(evens)});
            dealt[PIECE / 2 + i] = (real)(${", ".join(odds)});
        }
        UNROLL for (int i = 0; i < PIECE; i++) squares[i] = dealt[i];
    }
}

#define PIECE_OF(run) ((${space} piece*)(runs + (run) * pitch + first))->values

FUNCTION void runs_to_columns(${space} real* columns, ${space} const scalar* runs, int pitch, int size)
{
    for (int first = 0; first < size; first += PIECE) {
        real squares[PIECE];
        UNROLL for (int i = 0; i < PIECE; i++) squares[i] = (real)(${", ".join(f"PIECE_OF({start} + i)" for start in starts)});
        transpose_pieces(squares);
        UNROLL for (int i = 0; i < PIECE; i++) columns[first + i] = squares[i];
    }
}

// A run's last piece may spill into the next runs, so it is put down before any of theirs.
FUNCTION void columns_to_runs(${space} scalar* runs, ${space} const real* columns, int pitch, int size)
{
    for (int first = (size - 1) / PIECE * PIECE; first >= 0; first -= PIECE) {
        real squares[PIECE];
        UNROLL for (int i = 0; i < PIECE; i++) squares[i] = columns[first + i];
        transpose_pieces(squares);
% for start, quarter in zip(starts, quarters):
        UNROLL for (int i = 0; i < PIECE; i++) PIECE_OF(${start} + i) = squares[i].${quarter};
% endfor
    }
}
