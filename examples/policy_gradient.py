"""REINFORCE with a baseline: a walker learns the way across a grid from rewards alone.

Actions that led to more reward than usual get a positive row weight, and the others a negative one.
"""

import numpy as np

import wirebrain as wb

SIDE, WALKERS, STEPS, DISCOUNT = 6, 200, 20, 0.9
MOVES = np.array([[0, 1], [1, 0], [0, -1], [-1, 0]])


def walk(brain: wb.Brain, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """What each walker saw, did and got at each step. One that finds its goal gets a new one."""
    places, goals = random.integers(SIDE, size=(2, WALKERS, 2))
    steps = []
    for _ in range(STEPS):
        seen = (goals - places) / SIDE * 3
        # The largest of the log chances plus Gumbel noise is a draw by those chances.
        actions = (np.log(brain.run(seen) + 1e-9) + random.gumbel(size=(WALKERS, 4))).argmax(1)
        places = (places + MOVES[actions]).clip(0, SIDE - 1)
        found = (places == goals).all(axis=1)
        goals[found] = random.integers(SIDE, size=(found.sum(), 2))
        steps.append((seen, actions, found * 1.0))
    return tuple(map(np.array, zip(*steps, strict=True)))


def main(rounds: int = 60, seed: int = 0) -> list[float]:
    brain, random = wb.Brain.layered([2, 16, 4], "tanh", seed=seed), np.random.default_rng(seed)
    goals = []
    for number in range(1, rounds + 1):
        seen, actions, returns = walk(brain, random)
        goals.append(returns.sum() / WALKERS)
        for step in reversed(range(STEPS - 1)):
            returns[step] += DISCOUNT * returns[step + 1]
        advantages = returns - returns.mean(axis=1, keepdims=True)
        X, Y = seen.reshape(-1, 2), actions.ravel()
        brain.train(X, Y, 1, len(X), 0.05, row_weights=advantages.ravel(), clip=1)
        if number % 10 == 0:
            print(f"Round {number}: {goals[-1]:.2f} goals in {STEPS} steps")
    return goals


if __name__ == "__main__":
    main()
