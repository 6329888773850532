## Loops that a group shares out among its lanes. `r` points to the row.

## Each `block` that may hold a token at or before the rank `last`, for one team each.
<%def name="blocks(last)">\
% if target.cpu:
    for (int block = 0; block < block_count(r->a); block++) {
        if (!reaches(r, block, ${last})) continue;
        ${caller.body()}
    }
% else:
    // Looking at many summaries first lets their loads overlap, and lets teams that share a subgroup work together.
    for (int first = TEAM; first < block_count(r->a); first += 32 * TEAMS) {
        uint wanted = 0;
        const int count = min((block_count(r->a) - first + TEAMS - 1) / TEAMS, 32);
        UNROLL_BY_4 for (int i = 0; i < count; i++) wanted |= (uint)reaches(r, first + i * TEAMS, ${last}) << i;
        for (; wanted; wanted &= wanted - 1) {
            const int block = first + lowest_bit(wanted) * TEAMS;
            ${caller.body()}
        }
    }
% endif
</%def>

## The rank of each `token` from `first` to `last`, for one lane each.
<%def name="tokens(first, last)">\
<% statements = capture(caller.body) %>\
    const scalar least = logit_in(${last}), most = logit_in(${first});
    <%self:blocks last="${last}">
        real x[STEPS];
        load_block(x, r->a, r->c, block);
% if target.cpu:
        NO_UNROLL for (int i = 0; i < STEPS; i++)
        for (uint near = bits_in(~((x[i] < least) | (x[i] > most)) & (flag)(1) << COMPONENT_NUMBERS); near; near &= near - 1) {
            const int j = i * WIDTH + lowest_bit(near);
            const rank token = rank_of(key_of(((scalar*)x)[j]), block * BLOCK + j);
% else:
        // A subgroup runs the statements for any of its lanes, so each lane takes its own few tokens first.
        for (int part = 0; part < STEPS; part += 32)
        for (uint near = steps_between(x + part, least, most); near; near &= near - 1) {
            const int i = part + lowest_bit(near);
            const rank token = rank_of(key_of(value_at(x, i)), columns_at(block, i));
% endif
            if (column_in(token) < r->a.length && !before(token, ${first}) && !before(${last}, token)) {
                ${statements}
            }
        }
    </%self:blocks>
</%def>

## The pairs of places `upper` and `lower` that sort `count` things, if the earlier of each pair goes to `upper`. It is
## a bitonic network whose comparisons all point one way, and so needs no padding.
<%def name="sorting_network(count, barrier)">\
    for (uint sorted = 1; sorted < ${count}; sorted *= 2) {
        for (uint apart = sorted; apart > 0; apart /= 2) {
            const uint flip = apart == sorted ? 2 * apart - 1 : apart;
            for (uint pair = LANE; pair + (pair & -apart) < ${count}; pair += LANES) {
                const uint upper = pair + (pair & -apart), lower = upper ^ flip;
                if (lower >= ${count}) continue;
                ${caller.body()}
            }
            ${barrier}();
        }
    }
</%def>
