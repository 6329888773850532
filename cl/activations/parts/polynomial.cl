## Horner's rule, written out. The constant term comes first.
<%def name="polynomial(variable, coefficients)">\
    real sum = ${coefficients[-1]}f;
% for coefficient in reversed(coefficients[:-1]):
    sum = sum * ${variable} + ${coefficient}f;
% endfor
</%def>
