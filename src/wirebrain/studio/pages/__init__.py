"""One module for each page. But for Home, each has a `Bench` and a function that shows it."""
