from .errors import BonafaceError as BonafaceError
from .features.matchers import Matcher as Matcher
from .results import Reason as Reason
from .results import Result as Result
from .results import Verdict as Verdict
from .results import all_of as all_of
from .visible.verifier import Verifier as Verifier
