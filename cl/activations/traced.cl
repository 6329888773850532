## A user's formula and its derived slope, a line a step. A comparison gives 1 or 0.
<%!
    OPERATORS = {"add": "+", "subtract": "-", "multiply": "*"}
    COMPARISONS = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "==", "not_equal": "!="}
    LOGIC = {"logical_and": "&", "logical_or": "|", "logical_xor": "^"}
    FUNCTIONS = {
        "divide": "quotient", "product": "product", "power": "pow_of_each", "sqrt": "sqrt", "absolute": "fabs",
        "exp": "exp_full", "expm1": "expm1", "log": "log", "log1p": "log1p", "sin": "sin_of_each",
        "cos": "cos_of_each",
    }
%>\
<%def name="expression(step, a=None, b=None, c=None, *others)" filter="trim">
<% primitive, inputs = step.primitive, ", ".join(f"step{i}" for i in step.inputs) %>
% if primitive == "x":
    x
% elif primitive == "parameter":
    parameter${int(step.number)}
% elif primitive == "constant":
    ${literal(float(step.number))}
% elif primitive == "negative":
    -${a}
% elif primitive in OPERATORS:
    ${a} ${OPERATORS[primitive]} ${b}
% elif primitive in COMPARISONS:
    ${a} ${COMPARISONS[primitive]} ${b} ? REAL(1.0) : REAL(0.0)
% elif primitive in LOGIC:
    (${a} != 0) ${LOGIC[primitive]} (${b} != 0) ? REAL(1.0) : REAL(0.0)
% elif primitive == "where":
    ${a} != 0 ? ${b} : ${c}
% elif primitive in ("minimum", "maximum"):
    (${a} ${"<" if primitive == "minimum" else ">"} ${b}) | (${a} != ${a}) ? ${a} : ${b}
% elif primitive in FUNCTIONS:
    ${FUNCTIONS[primitive]}(${inputs})
% else:
    ## The value or the slope of a named activation.
    ${a} == ${a} ? ${primitive}(${inputs}) : ${a}
% endif
</%def>\
## In PoCL's vector versions of these, a 0 or a huge value spoils the results of the other components.
% for name, arguments in ("pow", "ab"), ("sin", "a"), ("cos", "a"):

FUNCTION real ${name}_of_each(${", ".join(f"real {each}" for each in arguments)})
{
% if vector:
    union { real whole; scalar at[${vector}]; } ${", ".join(f"each_{each} = {{{each}}}" for each in arguments)};
    for (int i = 0; i < ${vector}; i++) each_a.at[i] = ${name}(${", ".join(f"each_{each}.at[i]" for each in arguments)});
    return each_a.whole;
% else:
    return ${name}(${", ".join(arguments)});
% endif
}
% endfor
% for role, steps in activation.steps.items():

FUNCTION real traced_${role}(real x${"".join(f", real parameter{i}" for i in range(activation.parameter_count))})
{
% for number, step in enumerate(steps):
    const real step${number} = ${expression(step, *(f"step{i}" for i in step.inputs))};
% endfor
    return step${len(steps) - 1};
}
% endfor
