"""Plot the density that Life settles at when each cell is updated with probability alpha.

    python examples/density_against_alpha.py density.png

It needs matplotlib, which comes with `pip install ".[view]"`, and takes about half a minute.
"""

import argparse

import numpy as np
from matplotlib.figure import Figure

import lifeplane as lp

# Closer together where the curve bends.
ALPHAS = [*np.linspace(0.1, 0.8, 8), *np.linspace(0.82, 0.96, 15), 0.98, 1.0]
PICTURED = [0.5, 0.85, 0.95]


def settle(soups: np.ndarray, alpha: float, generations: int) -> np.ndarray:
    return lp.step(soups, generations, boundary="torus", alpha=alpha, seed=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("picture", nargs="?", default="density.png")
    parser.add_argument("--side", type=int, default=256)
    parser.add_argument("--boards", type=int, default=8)
    parser.add_argument("--generations", type=int, default=10_000)
    options = parser.parse_args()
    soups = lp.soup((options.boards, options.side, options.side), seed=1)

    print("alpha,density")
    densities = []
    for alpha in ALPHAS:
        densities.append(settle(soups, alpha, options.generations).mean())
        print(f"{alpha:.2f},{densities[-1]:.4f}")

    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplot_mosaic([["curve", alpha] for alpha in PICTURED], width_ratios=[4, 1])
    axes["curve"].plot(ALPHAS, densities, "o-", markersize=4)
    axes["curve"].grid(alpha=0.3)
    axes["curve"].set(
        title=f"Life on a {options.side}×{options.side} torus",
        xlabel="alpha, the chance that a cell is updated",
        ylabel=f"density after {options.generations:,} generations",
        ylim=(0, None),
    )
    for alpha in PICTURED:
        corner = settle(soups[0], alpha, options.generations)[:64, :64]
        axes[alpha].imshow(corner, cmap="binary", interpolation="nearest")
        axes[alpha].set(title=f"alpha = {alpha}", xticks=[], yticks=[])
    figure.savefig(options.picture, dpi=110)


if __name__ == "__main__":
    main()
