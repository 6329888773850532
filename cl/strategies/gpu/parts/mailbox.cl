## Passes statistics between the groups of one launch, through scratch memory that starts as zeros.
## Every word of a letter has its lowest bit set, and so shows by itself that it has arrived: no order is
## needed among them. The last word carries the bits that this displaces.
#define STATISTIC_WORDS (sizeof(statistic) / sizeof(uint))

typedef union {
    statistic content;
    uint words[STATISTIC_WORDS + 1];
} letter;

STATIC_ASSERT(letter_fits_its_scratch, sizeof(letter) <= sizeof(statistic) + sizeof(real));

FUNCTION GLOBAL uint* mailbox(arrays all, index row, index number)
{
    return ((GLOBAL letter*)all.scratch)[row * all.chunks + number].words;
}

FUNCTION bool unseal(letter l, statistic* s)
{
    uint arrived = l.words[STATISTIC_WORDS];
    UNROLL for (int i = 0; i < STATISTIC_WORDS; i++) {
        arrived &= l.words[i];
        l.words[i] ^= l.words[STATISTIC_WORDS] >> (i + 1) & 1;
    }
    *s = l.content;
    return arrived & 1;
}

// Only the first letter to a mailbox counts. Returns what that holds.
FUNCTION statistic post(GLOBAL uint* box, statistic s)
{
    letter l;
    l.content = s;
    l.words[STATISTIC_WORDS] = 1;
    UNROLL for (int i = 0; i < STATISTIC_WORDS; i++) l.words[STATISTIC_WORDS] |= (~l.words[i] & 1) << (i + 1);

    UNROLL for (int i = 0; i <= STATISTIC_WORDS; i++) {
        const uint sealed = l.words[i] | 1, earlier = ATOMIC_SWAP_IF(box + i, 0, sealed);
        l.words[i] = earlier ? earlier : sealed;
    }
    unseal(l, &s);
    return s;
}

FUNCTION bool receive(GLOBAL uint* box, statistic* s)
{
    letter l;
    UNROLL for (int i = 0; i <= STATISTIC_WORDS; i++) l.words[i] = ATOMIC_LOAD(box + i);
    return unseal(l, s);
}
