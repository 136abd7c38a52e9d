# Writes humaneval.json: R's differences in pass rate on the HumanEval runs of Kapoor and others
# (github.com/benediktstroebl/agent-evals), between each two configs, with errors clustered by task.
# Run it from here: Rscript humaneval.R PATH/humaneval-agents/results.csv
runs <- read.csv(commandArgs(TRUE)[1])
runs$config <- factor(paste(runs$model, runs$strategy, sep = "/"))
fit <- lm(solved ~ config + factor(task), runs)
at <- 2:nlevels(runs$config)
covariance <- sandwich::vcovCL(fit, runs$task, type = "HC0")[at, at]
contrasts <- rbind(0, diag(length(at)))
pairs <- combn(nlevels(runs$config), 2)
leads <- contrasts[pairs[2, ], ] - contrasts[pairs[1, ], ]
jsonlite::write_json(
  data.frame(
    baseline = levels(runs$config)[pairs[1, ]],
    candidate = levels(runs$config)[pairs[2, ]],
    lead = c(leads %*% coef(fit)[at]),
    se = sqrt(diag(leads %*% covariance %*% t(leads)))
  ),
  "humaneval.json", digits = 9, pretty = TRUE
)
