"""Data, recipes and scores, in words and short tables."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from wirebrain.cli.common import aligned
from wirebrain.errors import counted, listing

if TYPE_CHECKING:
    from wirebrain.data.tables import Column, Layout
    from wirebrain.model.recipe import Recipe
    from wirebrain.model.studying import Material
    from wirebrain.model.summary import Score

MOST_LINES = 30


def _kind(column: "Column") -> str:
    kind = column.kind if column.role != "unused" else ""
    if column.categories:
        kind = counted(
            len(column.categories),
            *(("class", "classes") if column.role == "target" else ("category", "categories")),
        )
    return kind + ", with gaps" * (column.has_gaps and column.role == "input")


def columns_table(layout: "Layout") -> str:
    """Every column's kind and use. In a wide table, plain inputs make way for the others."""
    spare = MOST_LINES - len(layout.columns) + len(layout.inputs)
    hidden = {column.name for column in layout.inputs[max(spare, 5) :]}
    shown = [column for column in layout.columns if column.name not in hidden][: 2 * MOST_LINES]
    rows = [("Column", "Kind", "Use")]
    rows += [
        (c.name[:40], _kind(c), f"left out: {c.reason}" if c.reason else c.role) for c in shown
    ]
    more = len(layout.columns) - len(shown)
    return aligned(rows) + (f"\n  and {counted(more, 'more column')}" if more else "")


def tasks(layout: "Layout") -> str:
    each = [
        f'classify "{c.name}" as {listing(c.categories, 8)}'
        if c.categories
        else f'regress "{c.name}", a number'
        for c in layout.targets[:8]
    ]
    more = len(layout.targets) - len(each)
    return f"Task: {'; '.join(each)}" + (f"; and {more:,} more" if more else "")


def material_text(material: "Material") -> str:
    if layout := material.layout:
        return f"{counted(len(material.batch), 'row')}\n{columns_table(layout)}\n{tasks(layout)}"
    assert material.pictures
    return (
        f"{counted(len(material.batch), 'picture')}, prepared as {material.pictures.preparation} "
        f"({material.reason}; --pictures overrides)\n"
        f"Task: classify as {listing(material.pictures.targets[0].classes, 12)}"
    )


def recipe_text(recipe: "Recipe") -> str:
    stages = ("filters", recipe.filters), ("hidden neurons", recipe.layers)
    parts = [f"{'-'.join(map(str, sizes))} {noun}" for noun, sizes in stages if sizes]
    layers = " and ".join(parts) or "no hidden layer"
    return f"{counted(recipe.ensemble, 'net')} of {layers}; {counted(recipe.epochs, 'epoch')}"


def scores_text(scores: Iterable["Score"]) -> str:
    scores = list(scores)
    lines = [f'"{s.target}" on {s.rows:,} {s.how or "rows"}: {s}' for s in scores[:MOST_LINES]]
    return "\n".join(
        lines + [f"and {len(scores) - MOST_LINES:,} more"] * (len(scores) > MOST_LINES)
    )


_FIGURES = {
    "balanced_accuracy": "balanced accuracy {:.1%}",
    "macro_f1": "macro F1 {:.3f}",
    "roc_auc": "ROC AUC {:.3f}",
    "log_loss": "log loss {:.3f}",
    "mae": "mean absolute error {:,.6g}",
    "r2": "R squared {:.3f}",
}


def details_text(figures: Mapping[str, Any]) -> str:
    text = "  " + ", ".join(
        form.format(figures[name])
        for name, form in _FIGURES.items()
        if figures.get(name) is not None
    )
    classes = list(figures.get("classes", {}).items())
    if not classes:
        return text
    if len(classes) > MOST_LINES:
        text += f"\n  The {MOST_LINES} classes with the lowest F1:"
        classes = sorted(classes, key=lambda entry: entry[1]["f1"])[:MOST_LINES]
    rows = [
        (
            name[:40],
            f"{f['precision']:.1%}",
            f"{f['recall']:.1%}",
            f"{f['f1']:.3f}",
            f"{f['rows']:,}",
        )
        for name, f in classes
    ]
    return f"{text}\n{aligned([('Class', 'Precision', 'Recall', 'F1', 'Rows'), *rows])}"
