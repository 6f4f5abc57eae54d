"""Going on learning: new rows, classes and categories, without forgetting the old."""
