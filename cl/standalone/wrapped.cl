## What goes around an activation's definitions in a user's program.
% if scalar == "double":
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
% endif
## Formulas join conditions with & and |, as vectors need, and PyOpenCL would pass Clang's advice on as a warning.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Weverything"
#endif
${definitions}
#ifdef __clang__
#pragma clang diagnostic pop
#endif
