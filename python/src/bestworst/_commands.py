# `npm run schemas` writes this file, from the declarations of the command's options.

from collections.abc import Sequence
from typing import Literal

from ._data import Design, Path, Table
from ._results import Check, Comparison, Improvement, Plan, Result, Routing
from ._session import perform


def plan(
    design: Design,
    *,
    store: Path | None = None,
    label: str | None = None,
    split: str | None = None,
    limit: int | None = None,
    reviewed: bool | None = None,
    complete: bool | None = None,
    max_cost: float | None = None,
    retry_errors: bool | None = None,
    effect: float | None = None,
    trials: int | None = None,
    keep_outputs: bool | None = None,
    encoding: str | None = None,
    factor: str | None = None,
    proposals: int | None = None,
    check_tasks: bool | None = None,
    current: str | None = None,
    require: str | Sequence[str] | None = None,
) -> Plan:
    """Show the calls, cost and chance of a decision, and call nothing.

    Args:
        design: a dict, or the path of a design file
        store: the store (default: .bestworst/store.db beside the design)
        label: which sweep of the design (default: the latest; for plan and run, "default")
        split: only the examples with this split
        limit: only the first n examples, to try the set-up
        reviewed: only the sets that people have reviewed, to try an edited judge
        complete: run the leading configs on the examples that they have not seen
        max_cost: cap the label's total cost, earlier runs included
        retry_errors: try again whatever failed or got no answer
        effect: for the chance of a decision: the best config's lead (default: as the results
            so far suggest, else 0.2)
        trials: simulated sweeps for that chance; 0 for none
        keep_outputs: accept the edits since the last run as changing no output
        encoding: of text files that are not UTF-8, such as windows-1252
        factor: price improving this factor, in place of a run
        proposals: with `factor`: the most new levels to ask for
        check_tasks: run each task's reference solution, and an agent that does nothing
        current: the config in production, to ask whether to switch from it
        require: a rule that a config must keep, such as "no_pii >= 0.97" or "p95(latency) <=
            2000". It may be repeated
    """
    return perform("plan", Plan, **locals())


def run(
    design: Design,
    *,
    store: Path | None = None,
    label: str | None = None,
    split: str | None = None,
    limit: int | None = None,
    reviewed: bool | None = None,
    complete: bool | None = None,
    max_cost: float | None = None,
    retry_errors: bool | None = None,
    effect: float | None = None,
    trials: int | None = None,
    keep_outputs: bool | None = None,
    encoding: str | None = None,
    concurrency: int | None = None,
    queue: str | None = None,
    report: bool | None = None,
    model: Literal["sequential", "maxdiff", "plackett-luce", "best-only"] | None = None,
    interactions: int | None = None,
    prior: float | Literal["none"] | None = None,
    errors: Literal["cluster", "model"] | None = None,
    adjust: Literal["position", "length"] | Sequence[Literal["position", "length"]] | None = None,
    missing: str | Sequence[float | str] | None = None,
    cluster: str | None = None,
    rater: str | None = None,
    period: str | None = None,
    weight: str | None = None,
    on_error: Literal["worst", "exclude"] | None = None,
    confidence: float | None = None,
    margin: float | Literal["auto"] | None = None,
    by: Literal["score", "wins"] | None = None,
    better: Literal["higher", "lower"] | None = None,
    score_margin: float | Literal["auto"] | None = None,
    score_range: Sequence[float] | None = None,
    accept: Literal["too-few-votes", "uneven-scores", "missing-examples", "at-floor", "all-zero", "constant-scores", "off-scale", "empty-outputs", "refused-outputs", "truncated-outputs", "constant-outputs", "identical-outputs", "unused-counts", "repeated-examples", "untested-judge", "differing-inputs", "stored-thinking", "stored-chats", "length-bias"] | Sequence[Literal["too-few-votes", "uneven-scores", "missing-examples", "at-floor", "all-zero", "constant-scores", "off-scale", "empty-outputs", "refused-outputs", "truncated-outputs", "constant-outputs", "identical-outputs", "unused-counts", "repeated-examples", "untested-judge", "differing-inputs", "stored-thinking", "stored-chats", "length-bias"]] | None = None,
    basis: Literal["judge", "people"] | None = None,
    prefer: Literal["cost", "latency", "quality"] | None = None,
    current: str | None = None,
    require: str | Sequence[str] | None = None,
    max_cost_per_run: float | None = None,
    max_latency_ms: float | None = None,
    max_error_rate: float | None = None,
    boundary: Literal["fixed", "sequential"] | None = None,
    retired: str | Sequence[str] | None = None,
    progress: bool = True,
) -> Result:
    """Run or resume a sweep, then say what to deploy, prune or test next.

    Args:
        design: a dict, or the path of a design file
        store: the store (default: .bestworst/store.db beside the design)
        label: which sweep of the design (default: the latest; for plan and run, "default")
        split: only the examples with this split
        limit: only the first n examples, to try the set-up
        reviewed: only the sets that people have reviewed, to try an edited judge
        complete: run the leading configs on the examples that they have not seen
        max_cost: cap the label's total cost, earlier runs included
        retry_errors: try again whatever failed or got no answer
        effect: for the chance of a decision: the best config's lead (default: as the results
            so far suggest, else 0.2)
        trials: simulated sweeps for that chance; 0 for none
        keep_outputs: accept the edits since the last run as changing no output
        encoding: of text files that are not UTF-8, such as windows-1252
        concurrency: the most calls in flight at once
        queue: hand the calls to workers, through this Redis
        report: also write the HTML report beside the store
        model: for picks: maxdiff (default), sequential, plackett-luce or best-only. For
            rankings, any of these fits them whole and not as pairs
        interactions: highest order of factor terms (default: 2)
        prior: SD of the prior on each utility (default: 2)
        errors: standard errors: cluster (by example; default) or model
        adjust: take out the judge's bias: position, length or position,length
        missing: scores that stand for no score, such as -1
        cluster: the same for examples that are not independent, or none (default: the
            original that variantOf leads to)
        rater: who judged, so that the verdict holds for raters in general
        period: when each row was run, as a date or a number, so that the verdict allows for a
            bad day and for drift (default: the labels that are pooled)
        weight: how much each example counts, however often it was judged
        on_error: a failure of unknown cause counts against its config (worst), or is left out
            (exclude). Default: a verdict must hold both ways
        confidence: default: 0.95
        margin: the gap too small to matter; 0.1 is 55 wins to 45. Set it before looking at
            results
        by: compare scores by their means (default), or only by which is higher
        better: which way the score points, where neither its source nor its name says
        score_margin: the gap in mean score that is too small to matter
        score_range: the lowest and the highest possible score
        accept: give verdicts despite these findings about the evidence
        basis: whose verdict to give (default: the judge's; with `people`, people's)
        prefer: among good configs: cost, latency or quality (default: cost; for route,
            quality)
        current: the config in production, to ask whether to switch from it
        require: a rule that a config must keep, such as "no_pii >= 0.97" or "p95(latency) <=
            2000". It may be repeated
        max_cost_per_run: short for the rule "cost <= DOLLARS"
        max_latency_ms: short for the rule "p50(latency) <= MS"
        max_error_rate: short for the rule "errors <= SHARE"
        boundary: fixed, or sequential if data was added after a look
        retired: configs that stay in the fit but get no verdict
        progress: show the progress of any calls, on standard error
    """
    return perform("run", Result, **locals())


def improve(
    design: Design,
    *,
    factor: str,
    max_cost: float,
    retry_errors: bool | None = None,
    concurrency: int | None = None,
    out: Path | None = None,
    report: Path | None = None,
    proposals: int | None = None,
    from_: str | None = None,
    label: str | None = None,
    accept: Literal["too-few-votes", "uneven-scores", "missing-examples", "at-floor", "all-zero", "constant-scores", "off-scale", "empty-outputs", "refused-outputs", "truncated-outputs", "constant-outputs", "identical-outputs", "unused-counts", "repeated-examples", "untested-judge", "differing-inputs", "stored-thinking", "stored-chats", "length-bias"] | Sequence[Literal["too-few-votes", "uneven-scores", "missing-examples", "at-floor", "all-zero", "constant-scores", "off-scale", "empty-outputs", "refused-outputs", "truncated-outputs", "constant-outputs", "identical-outputs", "unused-counts", "repeated-examples", "untested-judge", "differing-inputs", "stored-thinking", "stored-chats", "length-bias"]] | None = None,
    store: Path | None = None,
    encoding: str | None = None,
    progress: bool = True,
) -> Improvement:
    """Have new versions of a prompt written and raced, and confirm the best.

    Args:
        design: a dict, or the path of a design file
        factor: required: the factor whose text is to be improved
        max_cost: required: the most to spend in all, the confirmation included
        retry_errors: try again whatever failed or got no answer
        concurrency: the most calls in flight at once
        out: a new file for the text, if its gain is confirmed
        report: also write .html or .md
        proposals: the most new levels to ask for (default: 40)
        from_: the sweep whose stored outputs to start from (default: the latest)
        label: what to call this search; a new one starts afresh
        accept: give verdicts despite these findings about the evidence
        store: the store (default: .bestworst/store.db beside the design)
        encoding: of text files that are not UTF-8, such as windows-1252
        progress: show the progress of any calls, on standard error
    """
    return perform("improve", Improvement, **locals())


def fit(
    source: Table | Design,
    *,
    probability: float | str | None = None,
    against: Table | None = None,
    people: Table | None = None,
    segment: str | Sequence[str] | None = None,
    next: Path | None = None,
    example: str | None = None,
    set: str | None = None,
    config: str | None = None,
    pick: str | None = None,
    rank: str | None = None,
    score: str | None = None,
    group: str | None = None,
    position: str | None = None,
    cost: str | None = None,
    latency: str | None = None,
    length: str | None = None,
    error: str | None = None,
    error_cause: str | None = None,
    count: str | None = None,
    output_id: str | None = None,
    factors: str | Sequence[str] | None = None,
    metrics: str | Sequence[str] | None = None,
    configs: str | Sequence[str] | None = None,
    items: str | Sequence[str] | None = None,
    winner: str | None = None,
    sheet: str | None = None,
    rows: str | None = None,
    config_from_file: bool | None = None,
    costs: str | Sequence[str] | None = None,
    winner_scale: Sequence[float] | None = None,
    survey: Path | None = None,
    pick_codes: str | Sequence[str] | None = None,
    pattern: str | None = None,
    drop: str | Sequence[str] | None = None,
    skip_invalid: bool | None = None,
    picks: Literal["name", "slot"] | None = None,
    latency_unit: Literal["ms", "s"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
    store: Path | None = None,
    label: str | Sequence[str] | None = None,
    split: str | None = None,
    judge: str | None = None,
    model: Literal["sequential", "maxdiff", "plackett-luce", "best-only"] | None = None,
    interactions: int | None = None,
    prior: float | Literal["none"] | None = None,
    errors: Literal["cluster", "model"] | None = None,
    adjust: Literal["position", "length"] | Sequence[Literal["position", "length"]] | None = None,
    missing: str | Sequence[float | str] | None = None,
    cluster: str | None = None,
    rater: str | None = None,
    period: str | None = None,
    weight: str | None = None,
    on_error: Literal["worst", "exclude"] | None = None,
    confidence: float | None = None,
    margin: float | Literal["auto"] | None = None,
    by: Literal["score", "wins"] | None = None,
    better: Literal["higher", "lower"] | None = None,
    score_margin: float | Literal["auto"] | None = None,
    score_range: Sequence[float] | None = None,
    accept: Literal["too-few-votes", "uneven-scores", "missing-examples", "at-floor", "all-zero", "constant-scores", "off-scale", "empty-outputs", "refused-outputs", "truncated-outputs", "constant-outputs", "identical-outputs", "unused-counts", "repeated-examples", "untested-judge", "differing-inputs", "stored-thinking", "stored-chats", "length-bias"] | Sequence[Literal["too-few-votes", "uneven-scores", "missing-examples", "at-floor", "all-zero", "constant-scores", "off-scale", "empty-outputs", "refused-outputs", "truncated-outputs", "constant-outputs", "identical-outputs", "unused-counts", "repeated-examples", "untested-judge", "differing-inputs", "stored-thinking", "stored-chats", "length-bias"]] | None = None,
    basis: Literal["judge", "people"] | None = None,
    prefer: Literal["cost", "latency", "quality"] | None = None,
    current: str | None = None,
    require: str | Sequence[str] | None = None,
    max_cost_per_run: float | None = None,
    max_latency_ms: float | None = None,
    max_error_rate: float | None = None,
    boundary: Literal["fixed", "sequential"] | None = None,
    retired: str | Sequence[str] | None = None,
    more: Sequence[Table] | None = None,
) -> Result:
    """Analyse judgments, or a design's stored sweep.

    Args:
        source: judgments, as a DataFrame, rows or a path; or a design, as a dict or a path
        probability: for a log of live requests: each one's chance of getting its config, or
            random for an A/B test
        against: a second judge's file, to measure agreement with
        people: people's votes on the same sets, for their verdict and a check of the judge
        segment: also rank the configs within each value of these
        next: write what to test next: sets as .csv, or a design as .yaml
        example: what was asked; standard errors are clustered by it. none if each row stands
            alone
        set: tells apart several comparisons on one example
        config: the config's name
        pick: best, worst, tie or blank; or 1, -1 and 0
        rank: 1 is first
        score: higher is better; for another tool's results, the metric or the judge
        group: the same for outputs shown as one candidate
        position: where it was shown, from 1; none to ignore positions
        cost: dollars
        latency: time taken
        length: the output's length; with a row for each comparison, a column for each side
        error: filled in when the run failed
        error_cause: whose fault that was, where it is known: agent, outage or grader
        count: how many judgments a row stands for; or three, for a pair's wins, losses and
            ties
        output_id: the same for rows that judge one output, whose cost then counts once
        factors: the columns that make up the config
        metrics: more columns to report and check, as in grounded,toxicity=lower; or none
        configs: for a score matrix: each config's column of scores
        items: for pairs and sets: the columns that name what was shown
        winner: for pairs: the winner's name or side, or a number with `winner_scale`
        sheet: of an .xlsx workbook
        rows: the list of rows inside a JSON object
        config_from_file: each file holds one config, which is named after it
        costs: what a run of each config costs, as in small=0.001,large=0.02
        winner_scale: the numbers for a full win of the first and of the second; 1,0 for the
            first's probability
        survey: a MaxDiff survey's design, which says what each respondent saw
        pick_codes: a survey's codes for best and worst
        pattern: take the factors from the names, as in "{model}-{prompt}"
        drop: leave these configs out
        skip_invalid: leave out bad rows and count them
        picks: whether a wide file's picks are names or positions
        latency_unit: default: s if the column's name says so, else ms
        decimal: the decimal mark, where it is ambiguous
        encoding: of text files that are not UTF-8, such as windows-1252
        store: the store (default: .bestworst/store.db beside the design)
        label: which sweep of the design (default: the latest). Repeat it, or give a pattern
            such as 'nightly-*', to pool several
        split: only the examples with this split
        judge: use only this judge, metric or reviewer; "people" for all reviewers
        model: for picks: maxdiff (default), sequential, plackett-luce or best-only. For
            rankings, any of these fits them whole and not as pairs
        interactions: highest order of factor terms (default: 2)
        prior: SD of the prior on each utility (default: 2)
        errors: standard errors: cluster (by example; default) or model
        adjust: take out the judge's bias: position, length or position,length
        missing: scores that stand for no score, such as -1
        cluster: the same for examples that are not independent, or none (default: the
            original that variantOf leads to)
        rater: who judged, so that the verdict holds for raters in general
        period: when each row was run, as a date or a number, so that the verdict allows for a
            bad day and for drift (default: the labels that are pooled)
        weight: how much each example counts, however often it was judged
        on_error: a failure of unknown cause counts against its config (worst), or is left out
            (exclude). Default: a verdict must hold both ways
        confidence: default: 0.95
        margin: the gap too small to matter; 0.1 is 55 wins to 45. Set it before looking at
            results
        by: compare scores by their means (default), or only by which is higher
        better: which way the score points, where neither its source nor its name says
        score_margin: the gap in mean score that is too small to matter
        score_range: the lowest and the highest possible score
        accept: give verdicts despite these findings about the evidence
        basis: whose verdict to give (default: the judge's; with `people`, people's)
        prefer: among good configs: cost, latency or quality (default: cost; for route,
            quality)
        current: the config in production, to ask whether to switch from it
        require: a rule that a config must keep, such as "no_pii >= 0.97" or "p95(latency) <=
            2000". It may be repeated
        max_cost_per_run: short for the rule "cost <= DOLLARS"
        max_latency_ms: short for the rule "p50(latency) <= MS"
        max_error_rate: short for the rule "errors <= SHARE"
        boundary: fixed, or sequential if data was added after a look
        retired: configs that stay in the fit but get no verdict
        more: more judgments, to read together with the first
    """
    return perform("fit", Result, **locals())


def check(
    design: Design,
    *,
    base: str | None = None,
    baseline_label: str | None = None,
    baseline: str | None = None,
    candidate: str | None = None,
    out: Path | Sequence[Path] | None = None,
    max_cost: float | None = None,
    retry_errors: bool | None = None,
    concurrency: int | None = None,
    queue: str | None = None,
    store: Path | None = None,
    split: str | None = None,
    label: str | None = None,
    encoding: str | None = None,
    score_margin: float | Literal["auto"] | None = None,
    accept_worse: str | Sequence[str] | None = None,
    confidence: float | None = None,
    score_range: Sequence[float] | None = None,
    better: Literal["higher", "lower"] | None = None,
    require: str | Sequence[str] | None = None,
    on_error: Literal["worst", "exclude"] | None = None,
    progress: bool = True,
) -> Check:
    """Say whether a change broke any of the design's examples.

    Args:
        design: a dict, or the path of a design file
        base: the baseline is the design and its code at this commit
        baseline_label: the baseline is this stored sweep
        baseline: the baseline is this config
        candidate: the config under test (default: each one, against its older self)
        out: also write .md, .xml (JUnit), .html or .json; may be repeated
        max_cost: cap this check's total cost, earlier tries included
        retry_errors: try again whatever failed or got no answer
        concurrency: the most calls in flight at once
        queue: hand the calls to workers, through this Redis
        store: the store (default: .bestworst/store.db beside the design)
        split: only the examples with this split
        label: a name for this check; a new one takes fresh runs
        encoding: of text files that are not UTF-8, such as windows-1252
        score_margin: a fall in score that is too small to matter (default: a quarter of the
            range on one example, and 2% of it on the mean)
        accept_worse: do not watch these metrics, except through a rule; errors stands for the
            runs that fail
        confidence: default: 0.95
        score_range: the lowest and the highest possible score
        better: which way the score points, where neither its source nor its name says
        require: a rule that a config must keep, such as "no_pii >= 0.97" or "p95(latency) <=
            2000". It may be repeated
        on_error: a failure of unknown cause counts against its config (worst), or is left out
            (exclude). Default: a verdict must hold both ways
        progress: show the progress of any calls, on standard error
    """
    return perform("check", Check, **locals())


def compare(
    source: Table | Design,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    baseline_label: str | None = None,
    candidate_label: str | None = None,
    accept_worse: str | Sequence[str] | None = None,
    undecided: Literal["pass", "fail"] | None = None,
    max_cost: float | None = None,
    retry_errors: bool | None = None,
    concurrency: int | None = None,
    out: Path | Sequence[Path] | None = None,
    example: str | None = None,
    set: str | None = None,
    config: str | None = None,
    pick: str | None = None,
    rank: str | None = None,
    score: str | None = None,
    group: str | None = None,
    position: str | None = None,
    cost: str | None = None,
    latency: str | None = None,
    length: str | None = None,
    error: str | None = None,
    error_cause: str | None = None,
    count: str | None = None,
    output_id: str | None = None,
    factors: str | Sequence[str] | None = None,
    metrics: str | Sequence[str] | None = None,
    configs: str | Sequence[str] | None = None,
    items: str | Sequence[str] | None = None,
    winner: str | None = None,
    sheet: str | None = None,
    rows: str | None = None,
    config_from_file: bool | None = None,
    costs: str | Sequence[str] | None = None,
    winner_scale: Sequence[float] | None = None,
    survey: Path | None = None,
    pick_codes: str | Sequence[str] | None = None,
    pattern: str | None = None,
    drop: str | Sequence[str] | None = None,
    skip_invalid: bool | None = None,
    picks: Literal["name", "slot"] | None = None,
    latency_unit: Literal["ms", "s"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
    store: Path | None = None,
    label: str | Sequence[str] | None = None,
    split: str | None = None,
    judge: str | None = None,
    model: Literal["sequential", "maxdiff", "plackett-luce", "best-only"] | None = None,
    interactions: int | None = None,
    prior: float | Literal["none"] | None = None,
    errors: Literal["cluster", "model"] | None = None,
    adjust: Literal["position", "length"] | Sequence[Literal["position", "length"]] | None = None,
    missing: str | Sequence[float | str] | None = None,
    cluster: str | None = None,
    rater: str | None = None,
    period: str | None = None,
    weight: str | None = None,
    on_error: Literal["worst", "exclude"] | None = None,
    confidence: float | None = None,
    margin: float | Literal["auto"] | None = None,
    by: Literal["score", "wins"] | None = None,
    better: Literal["higher", "lower"] | None = None,
    score_margin: float | Literal["auto"] | None = None,
    score_range: Sequence[float] | None = None,
    accept: Literal["too-few-votes", "uneven-scores", "missing-examples", "at-floor", "all-zero", "constant-scores", "off-scale", "empty-outputs", "refused-outputs", "truncated-outputs", "constant-outputs", "identical-outputs", "unused-counts", "repeated-examples", "untested-judge", "differing-inputs", "stored-thinking", "stored-chats", "length-bias"] | Sequence[Literal["too-few-votes", "uneven-scores", "missing-examples", "at-floor", "all-zero", "constant-scores", "off-scale", "empty-outputs", "refused-outputs", "truncated-outputs", "constant-outputs", "identical-outputs", "unused-counts", "repeated-examples", "untested-judge", "differing-inputs", "stored-thinking", "stored-chats", "length-bias"]] | None = None,
    prefer: Literal["cost", "latency", "quality"] | None = None,
    current: str | None = None,
    require: str | Sequence[str] | None = None,
    max_cost_per_run: float | None = None,
    max_latency_ms: float | None = None,
    max_error_rate: float | None = None,
    boundary: Literal["fixed", "sequential"] | None = None,
    retired: str | Sequence[str] | None = None,
    more: Sequence[Table] | None = None,
    progress: bool = True,
) -> Comparison:
    """Test whether a candidate is worse than a baseline.

    Args:
        source: judgments, as a DataFrame, rows or a path; or a design, as a dict or a path
        baseline: the config to be no worse than; or a level, as in model=mid
        candidate: the config under test; or another level of that factor
        baseline_label: take the baseline from this sweep; alone, it compares every config
            with itself
        candidate_label: take the candidate from this one (default: the latest)
        accept_worse: let these metrics get worse; errors stands for the runs that fail
        undecided: exit 0 or 1 when undecided, instead of 3
        max_cost: cap the label's total cost, earlier runs included
        retry_errors: try again whatever failed or got no answer
        concurrency: the most calls in flight at once
        out: also write .md, .xml (JUnit), .html or .json; may be repeated
        example: what was asked; standard errors are clustered by it. none if each row stands
            alone
        set: tells apart several comparisons on one example
        config: the config's name
        pick: best, worst, tie or blank; or 1, -1 and 0
        rank: 1 is first
        score: higher is better; for another tool's results, the metric or the judge
        group: the same for outputs shown as one candidate
        position: where it was shown, from 1; none to ignore positions
        cost: dollars
        latency: time taken
        length: the output's length; with a row for each comparison, a column for each side
        error: filled in when the run failed
        error_cause: whose fault that was, where it is known: agent, outage or grader
        count: how many judgments a row stands for; or three, for a pair's wins, losses and
            ties
        output_id: the same for rows that judge one output, whose cost then counts once
        factors: the columns that make up the config
        metrics: more columns to report and check, as in grounded,toxicity=lower; or none
        configs: for a score matrix: each config's column of scores
        items: for pairs and sets: the columns that name what was shown
        winner: for pairs: the winner's name or side, or a number with `winner_scale`
        sheet: of an .xlsx workbook
        rows: the list of rows inside a JSON object
        config_from_file: each file holds one config, which is named after it
        costs: what a run of each config costs, as in small=0.001,large=0.02
        winner_scale: the numbers for a full win of the first and of the second; 1,0 for the
            first's probability
        survey: a MaxDiff survey's design, which says what each respondent saw
        pick_codes: a survey's codes for best and worst
        pattern: take the factors from the names, as in "{model}-{prompt}"
        drop: leave these configs out
        skip_invalid: leave out bad rows and count them
        picks: whether a wide file's picks are names or positions
        latency_unit: default: s if the column's name says so, else ms
        decimal: the decimal mark, where it is ambiguous
        encoding: of text files that are not UTF-8, such as windows-1252
        store: the store (default: .bestworst/store.db beside the design)
        label: which sweep of the design (default: the latest). Repeat it, or give a pattern
            such as 'nightly-*', to pool several
        split: only the examples with this split
        judge: use only this judge, metric or reviewer; "people" for all reviewers
        model: for picks: maxdiff (default), sequential, plackett-luce or best-only. For
            rankings, any of these fits them whole and not as pairs
        interactions: highest order of factor terms (default: 2)
        prior: SD of the prior on each utility (default: 2)
        errors: standard errors: cluster (by example; default) or model
        adjust: take out the judge's bias: position, length or position,length
        missing: scores that stand for no score, such as -1
        cluster: the same for examples that are not independent, or none (default: the
            original that variantOf leads to)
        rater: who judged, so that the verdict holds for raters in general
        period: when each row was run, as a date or a number, so that the verdict allows for a
            bad day and for drift (default: the labels that are pooled)
        weight: how much each example counts, however often it was judged
        on_error: a failure of unknown cause counts against its config (worst), or is left out
            (exclude). Default: a verdict must hold both ways
        confidence: default: 0.95
        margin: the gap too small to matter; 0.1 is 55 wins to 45. Set it before looking at
            results
        by: compare scores by their means (default), or only by which is higher
        better: which way the score points, where neither its source nor its name says
        score_margin: the gap in mean score that is too small to matter
        score_range: the lowest and the highest possible score
        accept: give verdicts despite these findings about the evidence
        prefer: among good configs: cost, latency or quality (default: cost; for route,
            quality)
        current: the config in production, to ask whether to switch from it
        require: a rule that a config must keep, such as "no_pii >= 0.97" or "p95(latency) <=
            2000". It may be repeated
        max_cost_per_run: short for the rule "cost <= DOLLARS"
        max_latency_ms: short for the rule "p50(latency) <= MS"
        max_error_rate: short for the rule "errors <= SHARE"
        boundary: fixed, or sequential if data was added after a look
        retired: configs that stay in the fit but get no verdict
        more: more judgments, to read together with the first
        progress: show the progress of any calls, on standard error
    """
    return perform("compare", Comparison, **locals())


def route(
    source: Table | Design,
    *,
    text: str | None = None,
    segment: str | Sequence[str] | None = None,
    out: Path | None = None,
    max_mean_cost: float | None = None,
    report: Path | None = None,
    probability: float | str | None = None,
    policy: Path | None = None,
    example: str | None = None,
    set: str | None = None,
    config: str | None = None,
    pick: str | None = None,
    rank: str | None = None,
    score: str | None = None,
    group: str | None = None,
    position: str | None = None,
    cost: str | None = None,
    latency: str | None = None,
    length: str | None = None,
    error: str | None = None,
    error_cause: str | None = None,
    count: str | None = None,
    output_id: str | None = None,
    factors: str | Sequence[str] | None = None,
    metrics: str | Sequence[str] | None = None,
    configs: str | Sequence[str] | None = None,
    items: str | Sequence[str] | None = None,
    winner: str | None = None,
    sheet: str | None = None,
    rows: str | None = None,
    config_from_file: bool | None = None,
    costs: str | Sequence[str] | None = None,
    winner_scale: Sequence[float] | None = None,
    survey: Path | None = None,
    pick_codes: str | Sequence[str] | None = None,
    pattern: str | None = None,
    drop: str | Sequence[str] | None = None,
    skip_invalid: bool | None = None,
    picks: Literal["name", "slot"] | None = None,
    latency_unit: Literal["ms", "s"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
    store: Path | None = None,
    label: str | Sequence[str] | None = None,
    split: str | None = None,
    judge: str | None = None,
    model: Literal["sequential", "maxdiff", "plackett-luce", "best-only"] | None = None,
    interactions: int | None = None,
    prior: float | Literal["none"] | None = None,
    errors: Literal["cluster", "model"] | None = None,
    adjust: Literal["position", "length"] | Sequence[Literal["position", "length"]] | None = None,
    missing: str | Sequence[float | str] | None = None,
    cluster: str | None = None,
    rater: str | None = None,
    period: str | None = None,
    weight: str | None = None,
    on_error: Literal["worst", "exclude"] | None = None,
    confidence: float | None = None,
    margin: float | Literal["auto"] | None = None,
    by: Literal["score", "wins"] | None = None,
    better: Literal["higher", "lower"] | None = None,
    score_margin: float | Literal["auto"] | None = None,
    score_range: Sequence[float] | None = None,
    accept: Literal["too-few-votes", "uneven-scores", "missing-examples", "at-floor", "all-zero", "constant-scores", "off-scale", "empty-outputs", "refused-outputs", "truncated-outputs", "constant-outputs", "identical-outputs", "unused-counts", "repeated-examples", "untested-judge", "differing-inputs", "stored-thinking", "stored-chats", "length-bias"] | Sequence[Literal["too-few-votes", "uneven-scores", "missing-examples", "at-floor", "all-zero", "constant-scores", "off-scale", "empty-outputs", "refused-outputs", "truncated-outputs", "constant-outputs", "identical-outputs", "unused-counts", "repeated-examples", "untested-judge", "differing-inputs", "stored-thinking", "stored-chats", "length-bias"]] | None = None,
    prefer: Literal["cost", "latency", "quality"] | None = None,
    current: str | None = None,
    require: str | Sequence[str] | None = None,
    max_cost_per_run: float | None = None,
    max_latency_ms: float | None = None,
    max_error_rate: float | None = None,
    boundary: Literal["fixed", "sequential"] | None = None,
    retired: str | Sequence[str] | None = None,
    more: Sequence[Table] | None = None,
) -> Routing:
    """Write a policy that says which config to use for each kind of request.

    Args:
        source: judgments, as a DataFrame, rows or a path; or a design, as a dict or a path
        text: route on what this field says: text, a chat, or a list of numbers
        segment: the examples' fields, or a file's columns, to route by
        out: the .json file to write the policy to
        max_mean_cost: choose the best mix within this cost a request
        report: also write .html, with charts, or .md
        probability: for a log of live requests: each one's chance of getting its config, or
            random for an A/B test
        policy: the policy that served the log, for its configs' values
        example: what was asked; standard errors are clustered by it. none if each row stands
            alone
        set: tells apart several comparisons on one example
        config: the config's name
        pick: best, worst, tie or blank; or 1, -1 and 0
        rank: 1 is first
        score: higher is better; for another tool's results, the metric or the judge
        group: the same for outputs shown as one candidate
        position: where it was shown, from 1; none to ignore positions
        cost: dollars
        latency: time taken
        length: the output's length; with a row for each comparison, a column for each side
        error: filled in when the run failed
        error_cause: whose fault that was, where it is known: agent, outage or grader
        count: how many judgments a row stands for; or three, for a pair's wins, losses and
            ties
        output_id: the same for rows that judge one output, whose cost then counts once
        factors: the columns that make up the config
        metrics: more columns to report and check, as in grounded,toxicity=lower; or none
        configs: for a score matrix: each config's column of scores
        items: for pairs and sets: the columns that name what was shown
        winner: for pairs: the winner's name or side, or a number with `winner_scale`
        sheet: of an .xlsx workbook
        rows: the list of rows inside a JSON object
        config_from_file: each file holds one config, which is named after it
        costs: what a run of each config costs, as in small=0.001,large=0.02
        winner_scale: the numbers for a full win of the first and of the second; 1,0 for the
            first's probability
        survey: a MaxDiff survey's design, which says what each respondent saw
        pick_codes: a survey's codes for best and worst
        pattern: take the factors from the names, as in "{model}-{prompt}"
        drop: leave these configs out
        skip_invalid: leave out bad rows and count them
        picks: whether a wide file's picks are names or positions
        latency_unit: default: s if the column's name says so, else ms
        decimal: the decimal mark, where it is ambiguous
        encoding: of text files that are not UTF-8, such as windows-1252
        store: the store (default: .bestworst/store.db beside the design)
        label: which sweep of the design (default: the latest). Repeat it, or give a pattern
            such as 'nightly-*', to pool several
        split: only the examples with this split
        judge: use only this judge, metric or reviewer; "people" for all reviewers
        model: for picks: maxdiff (default), sequential, plackett-luce or best-only. For
            rankings, any of these fits them whole and not as pairs
        interactions: highest order of factor terms (default: 2)
        prior: SD of the prior on each utility (default: 2)
        errors: standard errors: cluster (by example; default) or model
        adjust: take out the judge's bias: position, length or position,length
        missing: scores that stand for no score, such as -1
        cluster: the same for examples that are not independent, or none (default: the
            original that variantOf leads to)
        rater: who judged, so that the verdict holds for raters in general
        period: when each row was run, as a date or a number, so that the verdict allows for a
            bad day and for drift (default: the labels that are pooled)
        weight: how much each example counts, however often it was judged
        on_error: a failure of unknown cause counts against its config (worst), or is left out
            (exclude). Default: a verdict must hold both ways
        confidence: default: 0.95
        margin: the gap too small to matter; 0.1 is 55 wins to 45. Set it before looking at
            results
        by: compare scores by their means (default), or only by which is higher
        better: which way the score points, where neither its source nor its name says
        score_margin: the gap in mean score that is too small to matter
        score_range: the lowest and the highest possible score
        accept: give verdicts despite these findings about the evidence
        prefer: among good configs: cost, latency or quality (default: cost; for route,
            quality)
        current: the config in production, to ask whether to switch from it
        require: a rule that a config must keep, such as "no_pii >= 0.97" or "p95(latency) <=
            2000". It may be repeated
        max_cost_per_run: short for the rule "cost <= DOLLARS"
        max_latency_ms: short for the rule "p50(latency) <= MS"
        max_error_rate: short for the rule "errors <= SHARE"
        boundary: fixed, or sequential if data was added after a look
        retired: configs that stay in the fit but get no verdict
        more: more judgments, to read together with the first
    """
    return perform("route", Routing, **locals())
