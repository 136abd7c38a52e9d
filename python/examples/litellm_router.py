"""Has a policy choose the model for each request, and LiteLLM call it.

    python litellm_router.py policy.json < requests.jsonl > log.jsonl

Each request is {"id": ..., "user": ..., "input": ...}, and each of the policy's configs is named as
LiteLLM names its model, such as openai/gpt-5.2. Once the log's answers have scores, this says how
the policy is doing:

    bw.fit(log, probability="probability")
"""

import json
import sys

import litellm

from bestworst.router import Router

litellm.suppress_debug_info = True  # It would print among the lines of the log.
router = Router.load(sys.argv[1], holdout=0.05, sticky="user")

for line in sys.stdin:
    request = json.loads(line)
    choice = router.choose(request)
    # The record stays that of the choice even if a fallback answers, since that is what the
    # choice led to. A request that fails is logged too.
    entry = {"id": request["id"], **choice.record}
    try:
        response = litellm.completion(
            model=choice.id,
            fallbacks=list(choice.fallbacks),
            messages=[{"role": "user", "content": request["input"]}],
        )
        entry["output"] = response.choices[0].message.content
    except Exception as error:
        entry["error"] = str(error)
    print(json.dumps(entry), flush=True)
