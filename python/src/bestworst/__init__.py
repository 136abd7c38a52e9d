"""Says which agent configuration to deploy, prune or test next.

import bestworst as bw

result = bw.fit(frame, factors=["model", "prompt"], score="accuracy")
result.configs
result.decision.deploy
"""

from ._commands import check, compare, fit, improve, plan, route, run
from ._errors import EngineError, Error, InputError, StoppedWarning
from ._results import Check, Comparison, Improvement, Plan, Result, Routing

__all__ = [
    "Check",
    "Comparison",
    "EngineError",
    "Error",
    "Improvement",
    "InputError",
    "Plan",
    "Result",
    "Routing",
    "StoppedWarning",
    "check",
    "compare",
    "fit",
    "improve",
    "plan",
    "route",
    "run",
]
