"""What a lesson reports."""

from dataclasses import dataclass, field

from wirebrain.errors import listing
from wirebrain.model.heads import Score


@dataclass(frozen=True)
class Learnt:
    """`before` and `after` score each target on new rows that were held out, if there were enough.

    `remarks` tell how far the old answers moved, and what became of corrections.
    """

    new_classes: tuple[str, ...]
    before: list[Score] = field(default_factory=list)
    after: list[Score] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"New classes: {listing(self.new_classes)}"] if self.new_classes else []
        for before, after in zip(self.before, self.after, strict=False):
            line = (
                f'"{after.target}" on {after.rows:,} {after.how}: {after.about.title} '
                f"{after.shown(before.value)} before, {after.shown(after.value)} after"
            )
            if before.rare and after.rare:
                found = f"{before.rare.recall:.0%}, and now {after.rare.recall:.0%}"
                line += f'; of "{after.rare.name}" it found {found}'
            lines.append(line)
        return "\n".join(lines + self.remarks)
