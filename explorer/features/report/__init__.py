"""Results as one HTML file that needs no network."""

from explorer.features.report.work import refuse_other_file, report, save_report

__all__ = ["refuse_other_file", "report", "save_report"]
