from .files import require_report_replaceable as require_report_replaceable
from .files import write_report as write_report
from .page import ExtraFigure as ExtraFigure
from .page import ExtraTable as ExtraTable
