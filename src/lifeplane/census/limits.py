"""How far a soup is followed before it counts as unsettled."""

MAX_GENERATIONS = 200_000
MAX_POPULATION = 100_000
