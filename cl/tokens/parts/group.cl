## What a group's lanes share. All of them must call these functions, and those that call these.
#define CAPACITY ${geometry.capacity}
#define FEW (CAPACITY / 8)
#define RUN 32

// Unrolled in full, the loops over local memory would take more registers than all the rest.
#define UNROLL_BY_4 _Pragma("unroll 4")

// The greatest score wins, and then the first rank.
typedef struct {
    rank who;
    scalar score;
} entrant;

FUNCTION entrant entrant_of(rank who, scalar score)
{
    entrant e;
    e.who = who;
    e.score = score;
    return e;
}

FUNCTION entrant winner_of(entrant a, entrant b)
{
    if (b.score > a.score || (b.score == a.score && before(b.who, a.who))) a = b;
    return a;
}

FUNCTION scalar sum_of(scalar a, scalar b)
{
    return a + b;
}

<% wave = min(target.wave, geometry.group_size) %>\
% if wave > 1:
#define WAVE ${wave}
#define WAVES (LANES / WAVE)

FUNCTION scalar shuffled_scalar(scalar own, int mask)
{
    return SHUFFLE_XOR(${scalar}, own, mask);
}

FUNCTION entrant shuffled_entrant(entrant own, int mask)
{
% if scalar == "double":
    const key other = as_long(shuffled_scalar(as_double(key_in(own.who)), mask));
% else:
    const key other = as_int(shuffled_scalar(as_float(key_in(own.who)), mask));
% endif
    const int column = as_int(SHUFFLE_XOR(float, as_float(column_in(own.who)), mask));
    return entrant_of(rank_of(other, column), shuffled_scalar(own.score, mask));
}

% endif
// Without shuffles, a reduction has two stages, each of which folds about the square root of the lanes.
#define FOLDERS ${1 << (geometry.group_size.bit_length() - 1) // 2}

typedef struct {
    rank list[CAPACITY];
    rank unsorted[FEW];
    u64 bins[CAPACITY];
    u64 runs[CAPACITY / RUN];
    union {
        summary summaries[LANES];
        entrant entrants[LANES];
        scalar scalars[LANES];
    } of_lane;
    entrant entrants[FOLDERS];
    scalar scalars[FOLDERS];
% if not scratch:
    summary blocks[${geometry.kept_blocks}];
% endif
    uint count;
} local_memory;

% for name, type, combined in ("group_winner", "entrant", "winner_of"), ("group_sum", "scalar", "sum_of"):
FUNCTION ${type} ${name}(${type} own, LOCAL local_memory* shared)
{
% if wave > 1:
    UNROLL for (int mask = 1; mask < WAVE; mask *= 2) own = ${combined}(own, shuffled_${type}(own, mask));
    if (LANE % WAVE == 0) shared->of_lane.${type}s[LANE / WAVE] = own;
    SYNC();
    own = shared->of_lane.${type}s[LANE % WAVE % WAVES];
    for (int i = LANE % WAVE + WAVE; i < WAVES; i += WAVE) own = ${combined}(own, shared->of_lane.${type}s[i]);
    UNROLL for (int mask = 1; mask < WAVE && mask < WAVES; mask *= 2) own = ${combined}(own, shuffled_${type}(own, mask));
    SYNC();
% elif geometry.group_size > 1:
    shared->of_lane.${type}s[LANE] = own;
    SYNC();
    if (LANE < FOLDERS) {
        UNROLL_BY_4 for (int i = 1; i < LANES / FOLDERS; i++)
            own = ${combined}(own, shared->of_lane.${type}s[LANE + i * FOLDERS]);
        shared->${type}s[LANE] = own;
    }
    SYNC();
    own = shared->${type}s[0];
    UNROLL_BY_4 for (int i = 1; i < FOLDERS; i++) own = ${combined}(own, shared->${type}s[i]);
% endif
    return own;
}

% endfor
FUNCTION rank group_first(rank own, LOCAL local_memory* shared)
{
    return group_winner(entrant_of(own, 0), shared).who;
}

FUNCTION uint next_slot(LOCAL local_memory* shared)
{
    return ${"shared->count++" if target.cpu else "ATOMIC_ADD(&shared->count, 1u)"};
}

// Sums of integers do not depend on their order. OpenCL promises atomics of 32 bits only, so this carries by hand.
FUNCTION void add_to_bin(LOCAL u64* bin, u64 amount)
{
% if target.cpu:
    *bin += amount;
% else:
    LOCAL uint* words = (LOCAL uint*)bin;
    const uint low = (uint)amount, high = (uint)(amount >> 32) + (ATOMIC_ADD(words, low) + low < low);
    if (high) ATOMIC_ADD(words + 1, high);
% endif
}
