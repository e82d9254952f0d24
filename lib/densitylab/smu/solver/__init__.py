"""The solver behind `smu_mle`. Start reading at `column_generation`.

Each round of its loop does two things:

Find new corners (`candidates`)
    `sliding` guesses them cheaply. `corner_search` finds them all or proves that there are none,
    with the help of `box` and `pruning`. For rounded data they are read off a table instead.
Refit the weights (`refit`)
    `quadratic` takes the Newton step, with the help of `cholesky`. The matrix of points and atoms
    is never built: `table_design` (d = 2, or rounded data), `space_design` (d = 3) and
    `tree_design` (any d) multiply by it.

`grenander` solves d = 1 in one step.

Volumes V(x) = x_1 ... x_d and densities p(x) can leave the range of a double, so neither is ever
stored. Every module works with three ratios, for a sample with weights w_i that sum to 1:

fitted_i = p(x_i) V(x_i)
    At most 1 for any mixture, and at least w_i at the optimum.
demand_i = w_i / fitted_i
    At most 1 at the optimum.
gradient(c) = sum, over the points x_i <= c, of demand_i V(x_i) / V(c)
    The derivative of the log-likelihood in the weight of an atom at the corner c. The
    log-likelihood is within log(max gradient) of the optimum.

A *discount* V(a) / V(b), for a <= b, is a product of d quotients of at most 1. It cannot overflow,
and it underflows only where its term is negligible.
"""
