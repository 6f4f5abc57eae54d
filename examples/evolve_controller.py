"""Evolution finds a controller that balances a pole on a cart.

The controller sees positions but no speeds, so it needs its memory to work those out. A whole
generation thinks in one call, each agent with its own weights and its own memory.
"""

import numpy as np

import wirebrain as wb

POPULATION, PARENTS = 200, 20
STEPS, SECONDS_PER_STEP = 500, 0.02
LIMITS = np.array([2.4, 0.4])  # of the cart's position, and of the pole's angle


def controller(seed: int) -> wb.Brain:
    brain = wb.Brain(seed=seed)
    senses = brain.input("senses", ["position", "angle"])
    memory = brain.hidden("memory", 3, bias=False)
    push = brain.output("push", 1, bias=False)
    brain.connect(senses, memory)
    brain.connect(memory, push, delay=True)
    brain.connect(senses, push)
    return brain


def fitness_of(brain: wb.Brain, genes: np.ndarray, tilt: float) -> np.ndarray:
    """For each row of weights, from 0 to 1: how upright and how near the middle its pole stays."""
    agents = brain.agents(weights=genes)
    place, speed = np.zeros((2, len(genes), 2))
    place[:] = 1, tilt
    standing, score = np.ones(len(genes), bool), np.zeros(len(genes))
    for _ in range(STEPS):
        cart = 10 * agents.think(place / LIMITS)[:, 0]
        pole = 1.5 * (9.8 * np.sin(place[:, 1]) - cart * np.cos(place[:, 1]))
        speed += SECONDS_PER_STEP * np.column_stack([cart, pole])
        place += SECONDS_PER_STEP * speed
        standing &= (abs(place) < LIMITS).all(axis=1)
        score += standing * (1 - abs(place / LIMITS).mean(axis=1))
        if not standing.any():
            break
    return score / STEPS


def main(seed: int = 0, generations: int = 25) -> tuple[wb.Brain, list[float]]:
    brain, random = controller(seed), np.random.default_rng(seed)
    genes = random.normal(0, 2, (POPULATION, len(brain.weights)))
    best = []
    for generation in range(1, generations + 1):
        fitness = np.minimum(*(fitness_of(brain, genes, tilt) for tilt in (-0.15, 0.1)))
        parents = genes[np.argsort(-fitness, kind="stable")[:PARENTS]]
        brain.weights = parents[0]
        best.append(float(fitness.max()))
        print(f"Generation {generation:2}: best {best[-1]:.2f}, mean {fitness.mean():.2f}")
        children = random.choice(parents, POPULATION - PARENTS)
        genes = np.vstack([parents, children + random.normal(0, 0.5, children.shape)])
    return brain, best


if __name__ == "__main__":
    main()
