## log(1 + v) for a finite v from -1 up, or NaN. PoCL's own is slower.
% if vector:
<% bits, signed, terms = (23, "int", 4) if scalar == "float" else (52, "long", 10) %>\
FUNCTION real log_one_plus(real v)
{
    // 1 + v is 2^k (1 + f), where 1 + f is within a factor of sqrt(2) of 1.
    const flag k = (as_${signed}${vector}(1 + v) - as_${signed}${vector}(REAL(0.70710678))) >> ${bits};
    const real scale = as_${scalar}${vector}(as_${signed}${vector}(REAL(1.0)) - (k << ${bits}));
    const real f = v * scale + (scale - 1);

    // log(1 + f) = 2 atanh(z), by Taylor's series, with its first term 2 z written as f - f z.
    const real z = f / (2 + f), square = z * z;
    real rest = REAL(${2 / (2 * terms + 1)});
% for term in range(terms - 1, 0, -1):
    rest = rest * square + REAL(${2 / (2 * term + 1)});
% endfor
    const real logarithm = convert_${scalar}${vector}(k) * REAL(0.6931471805599453) + (f - z * (f - rest * square));
    return v == -1 ? (real)(-INFINITY) : logarithm;
}
% else:
#define log_one_plus log1p
% endif
