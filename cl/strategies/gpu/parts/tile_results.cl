## From the statistics of a lane's rows to their results.
<%include file="tile_transfer.cl"/>
<%include file="tile.cl"/>

FUNCTION void write_summaries(row_span row, const statistic* whole)
{
% for name in (operand.name for operand in row_outputs):
    EACH_ROW(r) {
        const summary s = summarize(whole[r], 1, row.c[r]);
        row.start.${name}[r * row.start.${name}_row_stride${row_rank - 1}] = ENCODE_${name}(s.${name});
    }
% endfor
}

% if not out.per_row:
// Compilers leave a summary with a logarithm inside a loop over tiles, so it is made beforehand.
typedef struct {
    peak maximum[DEPTH];
    summary summarized[DEPTH];
} whole_rows;

FUNCTION whole_rows summarize_rows(row_span row, const statistic* merged)
{
    whole_rows whole;
    EACH_ROW(r) {
        whole.maximum[r] = merged[r].maximum;
        whole.summarized[r] = summarize(merged[r], 1, row.c[r]);
    }
    return whole;
}

FUNCTION void write_tile(tile* t, row_span row, row_index number, const whole_rows* whole)
{
    real results[VALUES];
    EACH_ROW(r) {
        const constants c = row.c[r];
        const int label = label_in_tile(row, number, r);
        pick_label(t, r, label, whole->maximum[r], c);
        UNROLL for (int i = r; i < VALUES; i += DEPTH) t->term[i] = term_of(t->at[i], whole->maximum[r], c);
        make_results(results, t, r, label, whole->summarized[r], c);
    }
    store_tile(results, row, number);
}

// Reads the tiles again. Backwards, because what was read last is the likeliest to be in the cache still.
FUNCTION void write_tiles(row_span row, index begin, index end, const statistic* merged)
{
    const whole_rows whole = summarize_rows(row, merged);
    for (index number = end - 1; number >= begin; number--) {
        tile t;
        load_tile(t.at, row, number);
        write_tile(&t, row, number, &whole);
    }
}
% endif
