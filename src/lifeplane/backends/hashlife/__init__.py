"""HashLife: remembering what every node of a quadtree becomes, to leap to any generation.

- The **node store** keeps nodes distinct: `nodes` has its layout, `lookup` and `collection` its
  kernels, and `store` its arrays.
- The **memo** is what is known of each node: `memo`.
- The **evaluator** is the algorithm: `evaluator`, down to the `leaves` or `table_leaves`. It is
  cut into stages, which the `scheduler` runs on a `step_stack`, on any number of threads.
"""
