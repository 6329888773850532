## Where values wait between sweeps: in local memory, with room for whole vectors, or else in the output.
% if geometry.terms_in_out:
#define KEPT GLOBAL
#define KEEP(place, count, value) store_adjacent_out(place, count, value)
#define RECALL(place, count) load_adjacent_out(place, count)
% else:
#define KEPT LOCAL
#define KEEP(place, count, value) put_vector(place, value)
#define RECALL(place, count) take_vector(place)
% endif
