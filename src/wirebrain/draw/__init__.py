"""A brain as a diagram or an outline. The studio shares the columns and the palette."""
