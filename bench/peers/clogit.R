# Fits a wide best-worst file as a conditional logit with errors clustered by row.
# Usage: Rscript clogit.R FILE. Prints the fit's seconds and log-likelihood, then id,utility,se.
library(survival)
wide <- read.csv(commandArgs(TRUE)[1])
items <- t(as.matrix(wide[grep("^item", names(wide))]))
shown <- data.frame(example = rep(seq_len(nrow(wide)), each = nrow(items)), config = factor(c(items)))
is_best <- shown$config == wide$best[shown$example]
is_worst <- shown$config == wide$worst[shown$example]

# The best is a choice among all; the worst is a choice among the rest with the signs reversed.
long <- rbind(cbind(shown, sign = 1, chosen = is_best), cbind(shown, sign = -1, chosen = is_worst)[!is_best, ])
long$stratum <- 2 * long$example + (long$sign > 0)
x <- model.matrix(~config, long)[, -1] * long$sign
seconds <- system.time(
  model <- clogit(chosen ~ x + strata(stratum) + cluster(example), long, method = "breslow")
)[["elapsed"]]

count <- nlevels(long$config)
centre <- (diag(count) - 1 / count)[, -1]
cat(sprintf("%.3f %.8f\n", seconds, model$loglik[2]))
cat(sprintf("%s,%.10f,%.10f\n", levels(long$config), centre %*% coef(model), sqrt(diag(centre %*% vcov(model) %*% t(centre)))), sep = "")
