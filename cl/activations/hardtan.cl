## x clamped to [low, high].
FUNCTION real hardtan_value(real x, real low, real high) { return clamped(x, low, high); }
FUNCTION real hardtan_slope(real x, real low, real high) { return (low < x) & (x < high) ? REAL(1.0) : REAL(0.0); }
FUNCTION real hardtan_slope_from_y(real y, real low, real high) { return hardtan_slope(y, low, high); }
