"""A goalkeeper learns where shots will land, from its own misses, while the game goes on.

Half-way through, the wind changes, and it adapts with no one telling it to.
"""

import numpy as np

import wirebrain as wb

SHOTS_PER_ROUND, ROUNDS = 50, 10
REACH = 0.15


def main(seed: int = 0) -> list[float]:
    brain = wb.Brain(seed=seed)
    eyes = brain.input("eyes", ["place", "direction", "spin"])
    dive = brain.output("dive", 1, activation="linear")
    brain.connect(eyes, dive, weights=0)

    random, saved = np.random.default_rng(seed), []
    for number in range(1, ROUNDS + 1):
        wind, saves = 0.3 if number <= ROUNDS // 2 else -0.5, 0
        for _ in range(SHOTS_PER_ROUND):
            place, direction, spin = shot = random.uniform(-1, 1, 3)
            (hands,) = brain.think(shot)
            ball = place + 0.8 * direction - 0.4 * spin + wind + random.normal(0, 0.03)
            saves += abs(hands - ball) < REACH
            dive.correct(ball, rate=0.05)
        saved.append(saves / SHOTS_PER_ROUND)
        print(f"Round {number:2}, wind {wind:+.1f}: {saved[-1]:4.0%} saved")
    return saved


if __name__ == "__main__":
    main()
