"""StreamLife: HashLife for tapes of gliders that pass each other. The idea is Adam P. Goucher's.

Two streams that run against each other look different at every moment, so HashLife's work grows
with the product of their length and the time. StreamLife holds the cells as two layers, with the
ships that fly backward in the second. Where each layer is only a stream, and their `lanes` don't
touch, each is simply moved. Elsewhere the `evaluator` takes the pair through HashLife's recursion,
down to 64×64 `windows`, where the layers are merged, advanced and sorted again.
"""
