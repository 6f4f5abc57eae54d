"""What the command that started the studio asked of its pages."""

pretrained: str | None = None  # as the option of `wb.train`
