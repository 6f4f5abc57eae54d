"""Data, recipes and scores, in words and short tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from wirebrain.cli.common import aligned
from wirebrain.errors import counted

if TYPE_CHECKING:
    from wirebrain.data.tables import Column
    from wirebrain.model.heads import Head, Score
    from wirebrain.model.kinds import TrainingData
    from wirebrain.model.recipe import Recipe

MOST_LINES = 30


def _kind(column: "Column") -> str:
    kind = column.kind if column.role != "unused" else ""
    if column.kind == "list" and column.categories:
        kind = f"list of {counted(len(column.categories), 'option')}"
    elif column.categories:
        kind = counted(
            len(column.categories),
            *(("class", "classes") if column.role == "target" else ("category", "categories")),
        )
    return kind + ", with gaps" * (column.has_gaps and column.role == "input")


def _columns_table(columns: Sequence["Column"]) -> str:
    """Every column's kind and use. In a wide table, plain inputs make way for the others."""
    inputs = [column for column in columns if column.role == "input"]
    spare = MOST_LINES - len(columns) + len(inputs)
    hidden = {column.name for column in inputs[max(spare, 5) :]}
    shown = [column for column in columns if column.name not in hidden][: 2 * MOST_LINES]
    rows = [("Column", "Kind", "Use")]
    rows += [
        (c.name[:40], _kind(c), f"left out: {c.reason}" if c.reason else c.role) for c in shown
    ]
    more = len(columns) - len(shown)
    return aligned(rows) + (f"\n  and {counted(more, 'more column')}" if more else "")


def columns_and_tasks(columns: Sequence["Column"], targets: Sequence["Head"]) -> str:
    more = f"; and {len(targets) - 8:,} more" if len(targets) > 8 else ""
    tasks = f"Task: {'; '.join(map(str, targets[:8]))}{more}"
    return f"{_columns_table(columns)}\n{tasks}" if columns else tasks


def data_text(data: "TrainingData") -> str:
    size = counted(len(data.batch), data.noun) + (". " + data.remark if data.remark else "")
    return size + "\n" + columns_and_tasks(data.columns, data.targets)


def recipe_text(recipe: "Recipe") -> str:
    stages = ("filters", recipe.filters), ("hidden neurons", recipe.layers)
    parts = [f"{'-'.join(map(str, sizes))} {noun}" for noun, sizes in stages if sizes]
    layers = " and ".join(parts) or "no hidden layer"
    return f"{counted(recipe.ensemble, 'net')} of {layers}; {counted(recipe.epochs, 'epoch')}"


def scores_text(scores: Iterable["Score"]) -> str:
    lines = [f'"{s.target}" on {s.rows:,} {s.how or "rows"}: {s}' for s in scores]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [f"and {len(lines) - MOST_LINES:,} more"]
    return "\n".join(lines)


_FIGURES = {
    "balanced_accuracy": "balanced accuracy {:.1%}",
    "macro_f1": "macro F1 {:.3f}",
    "roc_auc": "ROC AUC {:.3f}",
    "average_precision": "average precision {:.3f}",
    "log_loss": "log loss {:.3f}",
    "mae": "mean absolute error {:,.6g}",
    "r2": "R squared {:.3f}",
    "within_90_interval": "{:.1%} within the 90% interval",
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
    return (
        f"{text}\n{aligned([('Class', 'Precision', 'Recall', 'F1', 'Rows'), *rows])}"
        + _thresholds_text(figures)
    )


def _thresholds_text(figures: Mapping[str, Any]) -> str:
    if "thresholds" not in figures:
        return ""
    rows = [
        (
            f"{each['threshold']:g}",
            f"{each['precision']:.1%}",
            f"{each['recall']:.1%}",
            f"{each['rows']:,}",
        )
        for each in figures["thresholds"]
        if each["rows"]
    ]
    table = aligned([("Threshold", "Precision", "Recall", "Rows"), *rows])
    rarer = figures["rarer_class"]
    return f'\n  Answering "{rarer}" from each probability on, as --threshold does:\n{table}'
