"""The self-contained HTML page of `tunad report`."""

from tunad._report.page import render_report

__all__ = ["render_report"]
