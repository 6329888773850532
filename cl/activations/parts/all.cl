## What the activations are built from.
<%include file="products.cl"/>
<%include file="logistic.cl"/>
<%include file="near_one.cl"/>
<%include file="tangent.cl"/>
<%include file="tail.cl"/>
