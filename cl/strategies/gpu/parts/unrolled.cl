## Repeats the caller's body for each value of `variable`. NVIDIA's OpenCL sometimes leaves a loop with a branch in it
## rolled, whatever the pragma says, and the arrays that it indexes then cannot be in registers.
<%def name="each(variable, count)">\
% for number in range(count):
    {
        const int ${variable} = ${number};${caller.body()}}
% endfor
</%def>
