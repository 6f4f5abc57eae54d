"""The ways in which a brain learns: back-propagation in batches, and teaching by cases."""
