## x above the threshold, and 0 from there down.
FUNCTION real thresholded_relu_value(real x, real threshold) { return x > threshold ? x : REAL(0.0); }
FUNCTION real thresholded_relu_slope(real x, real threshold) { return x > threshold ? REAL(1.0) : REAL(0.0); }
FUNCTION real thresholded_relu_slope_from_y(real y, real threshold) { return y > 0 ? REAL(1.0) : REAL(0.0); }
