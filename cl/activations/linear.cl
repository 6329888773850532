## x.
FUNCTION real activation(real x) { return x; }
FUNCTION real slope_from_x(real x) { return 1; }
FUNCTION real slope_from_y(real y) { return 1; }
