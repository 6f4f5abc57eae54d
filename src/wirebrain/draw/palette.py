"""One colour scale for data, weights and outputs; everything else is quiet."""

NEGATIVE, ZERO, POSITIVE = "#f59322", "#e8eaeb", "#0877bd"
INK, MUTED, RULE, PANEL, PAPER = "#22303c", "#66737f", "#c5ccd3", "#f6f7f9", "#ffffff"
