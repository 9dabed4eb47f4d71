from . import calibration as calibration
from . import cohort as cohort
from . import enrolment as enrolment
from . import group_picture as group_picture
from . import records as records
from . import stream as stream
from . import transfer as transfer
from . import visits as visits
