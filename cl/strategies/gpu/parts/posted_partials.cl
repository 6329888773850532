## Passes partial statistics between the groups of one launch, through scratch memory that starts as zeros.
## Every word of a partial has its lowest bit set, and so shows by itself that it has arrived: no order is
## needed among them. The last word carries the bits that this displaces.
#define STATISTIC_WORDS (sizeof(statistic) / sizeof(uint))

typedef union {
    statistic content;
    uint words[STATISTIC_WORDS + 1];
} partial;

STATIC_ASSERT(partial_fits_its_scratch, sizeof(partial) <= sizeof(statistic) + sizeof(real));

FUNCTION GLOBAL uint* partial_slot(arrays all, index row, index number)
{
    return ((GLOBAL partial*)all.scratch)[row * all.chunks + number].words;
}

FUNCTION bool unpack_partial(partial p, statistic* s)
{
    uint arrived = p.words[STATISTIC_WORDS];
    UNROLL for (int i = 0; i < STATISTIC_WORDS; i++) {
        arrived &= p.words[i];
        p.words[i] ^= p.words[STATISTIC_WORDS] >> (i + 1) & 1;
    }
    *s = p.content;
    return arrived & 1;
}

// Only the first partial posted to a slot counts. Returns what that holds.
FUNCTION statistic post(GLOBAL uint* slot, statistic s)
{
    partial p;
    p.content = s;
    p.words[STATISTIC_WORDS] = 1;
    UNROLL for (int i = 0; i < STATISTIC_WORDS; i++) p.words[STATISTIC_WORDS] |= (~p.words[i] & 1) << (i + 1);

    UNROLL for (int i = 0; i <= STATISTIC_WORDS; i++) {
        const uint tagged = p.words[i] | 1, earlier = ATOMIC_SWAP_IF(slot + i, 0, tagged);
        p.words[i] = earlier ? earlier : tagged;
    }
    unpack_partial(p, &s);
    return s;
}

FUNCTION bool receive(GLOBAL uint* slot, statistic* s)
{
    partial p;
    UNROLL for (int i = 0; i <= STATISTIC_WORDS; i++) p.words[i] = ATOMIC_LOAD(slot + i);
    return unpack_partial(p, s);
}
