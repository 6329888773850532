## What the activations are built from. _kernels/standalone.py picks definitions out of these files and the
## activations' own, so each starts a line, and a function's body is on that line or between braces that start theirs.
<%include file="products.cl"/>
<%include file="logistic.cl"/>
<%include file="near_one.cl"/>
<%include file="tangent.cl"/>
<%include file="tail.cl"/>
