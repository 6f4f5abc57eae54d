"""Real photographs for tests: views of the two that come with scikit-learn."""

import io
from functools import cache

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_image

# The file, and the region that shows each subject.
SUBJECTS = {
    "flower": ("flower.jpg", (150, 60, 480, 390)),
    "temple": ("china.jpg", (50, 20, 380, 350)),
    "lake": ("china.jpg", (400, 130, 640, 370)),
}


@cache
def whole(subject):
    file, region = SUBJECTS[subject]
    return Image.fromarray(load_sample_image(file)).crop(region)


def view(subject, seed, side=160):
    """Turned, and cropped at random."""
    random, picture = np.random.default_rng(seed), whole(subject)
    size = picture.width * random.uniform(0.45, 0.8)
    left, top = random.uniform(0, picture.width - size, 2)
    picture = picture.resize((side, side), box=(left, top, left + size, top + size))
    return picture.rotate(90 * int(random.integers(4)))


def jpeg(picture):
    picture.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def write_views(folder, subjects=("flower", "temple"), seeds=range(6)):
    for subject in subjects:
        (folder / subject).mkdir(parents=True)
        for seed in seeds:
            view(subject, seed).save(folder / subject / f"{seed}.jpg")
    return folder
