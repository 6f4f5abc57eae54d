"""The HTML report: one page with no scripts and no outside requests."""

from wirebrain.report.page import report_page

__all__ = ["report_page"]
