"""Which columns matter: how much worse the answers get when one column's values are shuffled."""

import numpy as np

from wirebrain.model.batch import Batch, Numbers
from wirebrain.model.evaluation import Evaluation
from wirebrain.model.model import Model

MOST_WORK = 2.5e10  # multiplications, which take about half a second
MOST_ROWS, LEAST_ROWS = 2000, 50
MOST_COLUMNS = 2000


def importances(model: Model, batch: Batch, targets: int) -> Numbers | None:
    """(targets, columns): the rise in the error rate or in the RMSE. None if it would take long."""
    columns, predictor = batch.raw.shape[1], model.predictor()
    count = min(int(MOST_WORK / (columns * predictor.row_work(batch.raw))), MOST_ROWS)
    if count < LEAST_ROWS or columns > MOST_COLUMNS or len(batch) < 2:
        return None
    random = np.random.default_rng(0)
    # The rows of a short table come round again, which averages several shuffles.
    sample = batch.select(np.resize(random.permutation(len(batch))[:count], count))

    def errors() -> Numbers:
        scores = Evaluation(model.targets[:targets], predictor.answers(sample.raw), sample).scores()
        return np.array([score.errors[1] for score in scores])

    plain, rises = errors(), []
    for values in sample.raw.T:
        kept = values.copy()
        random.shuffle(values)
        rises.append(errors() - plain)
        values[:] = kept
    return np.transpose(rises)
