"""A report on a collection, as one HTML page that needs nothing else."""

from textlode.api.report.page import report_html as report_html
from textlode.api.report.page import write_report as write_report
