compare <- function(title, found, columns, printed, tolerance = 1e-5, ratios = FALSE, unit = 1e-6) {
  labels <- vapply(printed, `[[`, "", 1)
  printed <- do.call(rbind, lapply(printed, function(row) as.numeric(row[-1])))
  if (all(columns %in% colnames(found))) found <- as.matrix(found)[, columns]
  stopifnot(length(found) == length(printed))
  both <- data.frame(row = labels, figure = rep(columns, each = length(labels)), R = c(found), Clinistat = c(printed))
  is_p <- grepl("^(p|holm)$", both$figure)
  is_limit <- both$figure %in% c("estimate", "low", "high")
  scaled <- function(x) ifelse(is_p | (ratios & is_limit), log(pmax(x, 1e-300)), x)
  r <- scaled(both$R)
  own <- scaled(both$Clinistat)
  width <- (own[both$figure == "high"] - own[both$figure == "low"])[rep(seq_along(labels), length(columns))]
  size <- ifelse(is_limit & is.finite(width), pmax(width, 1e-4 * abs(own)), abs(own))
  gap <- ifelse(r == own, 0, abs(r - own) / pmax(size, ifelse(is_p, 1, unit)))
  both$agree <- !is.na(gap) & gap <= tolerance
  both <- both[order(rep(seq_along(labels), length(columns))), ]
  both <- both[!is.na(both$Clinistat), ]
  cat("\n", title, " (", tolerance, ")\n", sep = "")
  print(both, row.names = FALSE)
  agreements <<- c(agreements, both$agree)
}

wald <- function(contrasts, estimates, covariance = NULL, df = Inf) {
  contrasts <- cbind(contrasts, matrix(0, nrow(contrasts), length(estimates) - ncol(contrasts)))
  known <- !is.na(estimates)
  contrasts <- contrasts[, known, drop = FALSE]
  estimate <- drop(contrasts %*% estimates[known])
  if (is.null(covariance)) return(cbind(estimate))
  if (nrow(covariance) > sum(known)) covariance <- covariance[known, known]
  se <- sqrt(rowSums(contrasts %*% as.matrix(covariance) * contrasts))
  if (is.function(df)) df <- apply(contrasts, 1, df)
  margin <- qt(0.975, df) * se
  cbind(estimate, se, low = estimate - margin, high = estimate + margin, p = 2 * pt(-abs(estimate / se), df))
}

pool <- function(contrasts, fits, df) {
  each <- lapply(fits, function(fit) wald(contrasts, fit[[1]], fit[[2]]))
  t(sapply(seq_len(nrow(contrasts)), function(row) {
    draws <- sapply(each, function(found) found[row, c("estimate", "se")])
    pooled <- mice::pool.scalar(draws[1, ], draws[2, ]^2, n = df + 1)
    wald(diag(1), pooled$qbar, matrix(pooled$t), pooled$df)[1, ]
  }))
}

as_ratios <- function(found) {
  limits <- colnames(found) %in% c("estimate", "low", "high")
  found[, limits] <- exp(found[, limits])
  found
}

matrix_row <- function(formula, d, values) {
  d <- na.omit(d)
  for (name in names(values)) d[[name]][1] <- values[[name]]
  model.matrix(formula, d)[1, ]
}

clustered <- function(covariance, scores, groups) {
  totals <- rowsum(scores, groups)
  covariance %*% crossprod(totals) %*% covariance * nrow(totals) / (nrow(totals) - 1)
}

cr2 <- function(x, residuals, groups, bread = NULL) {
  decomposed <- qr(as.matrix(x), tol = 1e-11)
  known <- decomposed$pivot[seq_len(decomposed$rank)]
  z <- qr.Q(decomposed)[, seq_along(known), drop = FALSE]
  root <- qr.R(decomposed)[seq_along(known), seq_along(known), drop = FALSE]
  back <- if (is.null(bread)) solve(root, tol = 0) else bread[known, known] %*% t(root)
  inflated <- z
  for (rows in split(seq_len(nrow(z)), groups)) {
    own <- svd(z[rows, , drop = FALSE])
    left <- 1 - own$d^2
    inflated[rows, ] <- own$u %*% (ifelse(left > 1e-6, own$d / sqrt(abs(left)), 0) * t(own$v))
  }
  satterthwaite <- function(contrast) {
    loads <- drop(inflated %*% crossprod(back, contrast))
    pulls <- rowsum(z * loads, groups)
    own <- drop(rowsum(loads^2, groups)) - rowSums(pulls^2)
    sum(own)^2 / (sum(own^2) + sum(crossprod(pulls)^2) - sum(rowSums(pulls^2)^2))
  }
  list(covariance = back %*% crossprod(rowsum(inflated * residuals, groups)) %*% t(back), df = satterthwaite)
}

gee_cr2 <- function(fit, correlation) {
  sd <- sqrt(fit$family$variance(c(fitted(fit))))
  both <- cbind(c(fit$y - fitted(fit)), model.matrix(fit) * fit$family$mu.eta(c(fit$linear.predictors))) / sd
  for (rows in split(seq_along(sd), fit$id)) {
    both[rows, ] <- forwardsolve(t(chol(correlation(rows))), both[rows, , drop = FALSE])
  }
  cr2(both[, -1], both[, 1], fit$id)
}

dispersion <- function(fit, units) {
  risks <- fitted(fit)
  squares <- rowsum(fit$y - risks, units)^2 / rowsum(risks * (1 - risks), units)
  sum(squares) / (length(squares) - fit$rank)
}

t_figures <- function(test) c(mean(test$conf.int), test$conf.int, test$p.value)

exact_ranks <- function(x, y = NULL) {
  one_side <- function(side) {
    if (is.null(y)) {
      coin::wilcoxsign_test(x ~ I(0 * x), zero.method = "Wilcoxon", distribution = "exact", alternative = side)
    } else {
      coin::wilcox_test(c(x, y) ~ factor(rep(1:2, c(length(x), length(y)))), distribution = "exact", alternative = side)
    }
  }
  min(1, 2 * coin::pvalue(one_side("less")), 2 * coin::pvalue(one_side("greater")))
}

share <- function(hits) c(mean(hits), binom.test(sum(hits), length(hits))$conf.int)

odds_ratio <- function(counts) {
  ratio <- counts[1, 1] * counts[2, 2] / (counts[1, 2] * counts[2, 1])
  ratio * exp(c(0, c(-1, 1) * qnorm(0.975) * sqrt(sum(1 / counts))))
}

risk_ratio <- function(counts) {
  risks <- counts[, 1] / rowSums(counts)
  risks[1] / risks[2] * exp(c(0, c(-1, 1) * qnorm(0.975) * sqrt(sum((1 - risks) / counts[, 1]))))
}

risk_difference <- function(counts) {
  risks <- counts[, 1] / rowSums(counts)
  wilson <- function(row) suppressWarnings(prop.test(counts[row, 1], sum(counts[row, ]), correct = FALSE)$conf.int)
  margins <- sqrt((wilson(1) - risks[1])^2 + (rev(wilson(2)) - risks[2])^2)
  risks[1] - risks[2] + c(0, -1, 1) * c(0, margins)
}

pearson_figures <- function(x, y) with(cor.test(x, y), c(estimate, if (exists("conf.int")) conf.int else c(NA, NA), p.value))

spearman_figures <- function(x, y) {
  test <- cor.test(x, y, method = "spearman", exact = FALSE)
  se <- sqrt((1 + test$estimate^2 / 2) / (sum(complete.cases(x, y)) - 3))
  c(tanh(atanh(test$estimate) + c(0, -1, 1) * qnorm(0.975) * se), test$p.value)
}

area_interval <- function(curve) {
  area <- c(pROC::auc(curve))
  sizes <- c(length(curve$cases), length(curve$controls))
  variance <- function(a) a * (1 - a) * (1 + (mean(sizes) - 1) * ((1 - a) / (2 - a) + a / (1 + a))) / prod(sizes)
  limit <- function(end) {
    if (abs(area - end) < 1e-9) return(end)
    uniroot(function(a) (a - area)^2 - qnorm(0.975)^2 * variance(a), c(area + 1e-9 * (end - area), end), tol = 1e-12)$root
  }
  delong <- plogis(qlogis(area) + c(-1, 1) * qnorm(0.975) * sqrt(pROC::var(curve)) / (area * (1 - area)))
  c(area, range(limit(0), limit(1), delong, na.rm = TRUE))
}

common_odds_ratio <- function(strata) {
  strata <- strata[, , apply(strata, 3, sum) > 1]
  if (is.matrix(strata)) odds_ratio(strata) else with(mantelhaen.test(strata, correct = FALSE), c(estimate, conf.int))
}

change <- function(after, before) round(after - before, 12 - ceiling(log10(max(abs(after), abs(before), 1e-300))))

walsh_median <- function(x) median((outer(x, x, "+") / 2)[upper.tri(diag(length(x)), diag = TRUE)])

delong <- function(first, second) with(pROC::roc.test(first, second), c(-diff(estimate), conf.int, p.value))

category_scores <- function(fit, x) {
  residuals <- as.matrix(residuals(fit))
  do.call(cbind, lapply(tail(seq_len(ncol(residuals)), length(fit$lev) - 1), function(k) x * residuals[, k]))
}

survival_at <- function(curve, time) with(summary(curve, times = time, extend = TRUE), c(surv, lower, upper))

risk_at <- function(curve, time) {
  if (is.null(curve$pstate)) return(1 - survival_at(curve, time)[c(1, 3, 2)])
  found <- summary(curve, times = time, extend = TRUE)
  free <- 1 - found$pstate[, 2]
  1 - free^exp(c(0, 1, -1) * qnorm(0.975) * found$std.err[, 2] / (free * log(free)))
}

with_score <- function(influence, score, slopes) {
  x <- model.matrix(score)[, !is.na(coef(score)), drop = FALSE]
  pull <- vcov(score, complete = FALSE) %*% crossprod(x, influence * slopes)
  influence + residuals(score, "response") * drop(x %*% pull)
}

by_patient <- function(influence, weights, score, slopes) {
  x <- model.matrix(score)
  target <- weights * ifelse(score$y == 1, fitted(score), 1 - fitted(score))
  bias <- 0
  for (group in split(seq_along(weights), score$y)) {
    predicted <- x %*% replace(b <- coef(lm.fit(x[group, , drop = FALSE], (influence / weights)[group])), is.na(b), 0)
    bias <- bias + sum(weights[group] * (predicted[group] - weighted.mean(predicted, target)))
  }
  structure(with_score(influence / (1 - weights / ave(weights, score$y, FUN = sum)), score, slopes), bias = bias)
}

by_set <- function(influence, sets) {
  totals <- rowsum(influence, sets)
  totals * sqrt(length(totals) / (length(totals) - 1))
}

fine_gray <- function(time, status, treated, weights) {
  patients <- data.frame(time, status = factor(status, 0:2), treated, weights, id = seq_along(time))
  long <- survival::finegray(survival::Surv(time, status) ~ ., data = patients, etype = "1", weights = weights)
  fit <- survival::coxph(survival::Surv(fgstart, fgstop, fgstatus) ~ treated, long, fgwt, ties = "breslow", x = TRUE)
  structure(fit, patients = factor(long$id, patients$id))
}

marginal <- function(fit, units) {
  influence <- if (inherits(fit, "coxph")) {
    residuals(fit, "dfbeta", weighted = TRUE)
  } else {
    (sandwich::estfun(fit) %*% sandwich::bread(fit))[, 2] / nobs(fit)
  }
  if (!is.null(attr(fit, "patients"))) influence <- c(tapply(influence, attr(fit, "patients"), sum, default = 0))
  errors <- units(influence)
  squares <- c(errors)^2
  df <- min(2 * sum(squares)^2 / sum((squares - mean(squares))^2), length(squares) - 1)
  c(tail(coef(fit), 1), sum(squares, attr(errors, "bias")^2), df)
}

effect <- function(data_sets, scale = identity) {
  each <- do.call(rbind, data_sets)
  own <- colMeans(each)
  if (nrow(each) > 1) own <- with(mice::pool.scalar(each[, 1], each[, 2], n = own[3] + 1), c(qbar, t, df))
  found <- wald(diag(1), own[1], matrix(own[2]), own[3])[1, ]
  c(scale(found[c("estimate", "low", "high")]), found["p"])
}

hc3 <- function(fit) {
  left <- 1 - hatvalues(fit)
  sandwich::vcovHC(fit, omega = ifelse(left > 1e-8, residuals(fit) / left, sigma(fit))^2)
}

grid_logistic <- function(y, x, z, group, free) {
  q <- ncol(z)
  step <- if (q < 3) 0.6 else 1
  grid <- as.matrix(expand.grid(rep(list(seq(-6, 6, step)), q)))
  grid <- grid[rowSums(grid^2) <= 37, ]
  places <- rep(list(grid), max(group))
  fixed <- seq_len(ncol(x))
  at <- function(theta) {
    loads <- z %*% replace(diag(q), free, theta[-fixed])
    eta <- Reduce(`+`, lapply(1:q, function(j) loads[, j] * effects[[j]]), drop(x %*% theta[fixed]))
    joint <- rowsum(plogis((2 * y - 1) * eta, log.p = TRUE), group) + prior
    top <- apply(joint, 1, max)
    totals <- rowSums(exp(joint - top))
    posterior <- exp(joint - top) / totals
    residuals <- (y - plogis(eta)) * posterior[group, ]
    by_effect <- crossprod(z, sapply(effects, function(effect) rowSums(residuals * effect)))
    list(value = -sum(top + log(totals)), gradient = -c(crossprod(x, rowSums(residuals)), by_effect[free]), posterior = posterior)
  }
  last <- function(theta) if (identical(theta, seen$theta)) seen else seen <<- c(list(theta = theta), at(theta))
  value <- function(theta) last(theta)$value
  gradient <- function(theta) last(theta)$gradient
  start <- glm(y ~ 0 + x, family = binomial)
  root <- diag(c(rep(1, ncol(x)), 1 / sqrt(colMeans(z^2))[row(free)[free]] / sqrt(max(group))))
  root[fixed, fixed] <- t(chol(vcov(start)))
  theta <- c(coef(start), diag(1 / sqrt(colMeans(z^2)))[free])
  for (round in 1:8) {
    effects <- lapply(1:q, function(j) t(sapply(places, function(place) place[, j]))[group, ])
    prior <- t(sapply(places, function(place) c(determinant(cov(place))$modulus) / 2 - rowSums(place^2) / 2))
    seen <- NULL
    if (round > 2) {
      moved <- nlminb(0 * theta, function(u) value(theta + root %*% u), function(u) crossprod(root, gradient(theta + root %*% u)))$par
      theta <- drop(theta + root %*% moved)
      if (max(abs(moved)) < 0.01 || round == 8) break
    }
    posterior <- last(theta)$posterior
    places <- lapply(seq_along(places), function(g) {
      own <- cov.wt(places[[g]], posterior[g, ], method = "ML")
      sweep(grid %*% chol(own$cov + cov(places[[g]]) / 500), 2, own$center, "+")
    })
  }
  information <- optimHess(0 * theta, function(u) value(theta + root %*% u), function(u) crossprod(root, gradient(theta + root %*% u)))
  list(coefficients = theta[fixed], covariance = (root %*% solve(information, t(root)))[fixed, fixed])
}

log_rank <- function(entry, time, event, group, stratum) {
  excess <- variance <- 0
  for (row in which(event == 1 & !duplicated(cbind(time, stratum, event)))) {
    at_risk <- stratum == stratum[row] & entry < time[row] & time >= time[row]
    ended <- c(table(group[at_risk & event == 1 & time == time[row]]))
    n <- sum(at_risk)
    shares <- c(table(group[at_risk])) / n
    excess <- excess + ended - sum(ended) * shares
    variance <- variance + sum(ended) * (n - sum(ended)) / max(n - 1, 1) * (diag(shares) - outer(shares, shares))
  }
  statistic <- drop(excess %*% MASS::ginv(variance) %*% excess)
  c(statistic, pchisq(statistic, qr(variance)$rank, lower.tail = FALSE))
}

fourfold <- function(positive, ill) table(positive = factor(positive == 1, c(TRUE, FALSE)), ill = factor(ill, 1:0))

exact_share <- function(count, total) if (total) c(count / total, binom.test(count, total)$conf.int) else rep(NA, 3)

koopman <- function(counts) {
  events <- counts[, 1]
  sizes <- rowSums(counts)
  shares <- events / sizes
  if (!sum(events)) return(rep(NA, 3))
  excess <- function(logarithm, z) {
    ratio <- exp(logarithm)
    b <- ratio * (sizes[1] + events[2]) + events[1] + sizes[2]
    risks <- c(ratio, 1) * 2 * sum(events) / (b + sqrt(max(b^2 - 4 * ratio * sum(sizes) * sum(events), 0)))
    shares[1] - ratio * shares[2] - z * sqrt(max(sum(c(1, ratio^2) * risks * (1 - risks) / sizes), 1e-300))
  }
  from <- min(max(log(shares[1] / shares[2]), -25), 25)
  limit <- function(side) exp(uniroot(excess, c(from + side * 1e-6, side * 30), z = -side * qnorm(0.975), tol = 1e-12)$root)
  c(shares[1] / shares[2], if (events[1]) limit(-1) else 0, if (events[2]) limit(1) else Inf)
}

accuracy <- function(counts, prevalence = NULL) {
  right <- diag(counts)
  totals <- c(colSums(counts), rowSums(counts), sum(counts))
  shares <- sapply(1:5, function(at) exact_share(c(right, right, sum(right))[at], totals[at]))
  ratio <- function(counts) if (all(counts > 0)) risk_ratio(counts) else koopman(counts)
  ratios <- rbind(ratio(t(counts)), ratio(t(counts[2:1, ])))
  if (is.null(prevalence)) return(rbind(t(shares), ratios))
  after <- plogis(qlogis(prevalence) + log(ratios))
  rbind(t(shares), ratios, after[1, ], 1 - after[2, c(1, 3, 2)])
}

sign_test <- function(up, down) if (any(up | down)) binom.test(sum(up), sum(up | down))$p.value else 1

paired_shares <- function(first, second) {
  differing <- (c(sum(first > second), sum(first < second)) + 1) / (length(first) + 2)
  margin <- qnorm(0.975) * sqrt((sum(differing) - diff(differing)^2) / (length(first) + 2))
  limits <- pmin(pmax(-diff(differing) + c(-1, 1) * margin, -1), 1)
  c(mean(first - second), limits, sign_test(first > second, first < second))
}

suggested_cutoffs <- function(curve, target) {
  points <- pROC::coords(curve)
  points <- points[-nrow(points), ]
  best <- which.max(round(points$sensitivity + points$specificity, 12))
  sort(unique(curve$predictor))[c(best, sum(points$sensitivity >= target - 1e-12))]
}

judged <- function(logits, ill) {
  logits <- round(logits, 11)
  last <- function(fit) c(tail(coef(fit), 1), tail(confint.default(fit), 1))
  rbind(
    area_interval(pROC::roc(ill, logits, levels = 0:1, direction = "<")),
    c(mean((plogis(logits) - ill)^2), NA, NA),
    last(glm(ill ~ logits, binomial, epsilon = 1e-13)),
    last(glm(ill ~ offset(logits), binomial, epsilon = 1e-13))
  )
}

grade_weights <- function(count, power) {
  if (power) 1 - (abs(outer(1:count, 1:count, "-")) / (count - 1))^power else diag(count)
}

cohen_kappa <- function(counts, power) {
  weights <- grade_weights(nrow(counts), power)
  of_mixture <- function(share, other) {
    found <- suppressWarnings(vcd::Kappa((1 - share) * counts + share * other, weights)$Weighted)
    replace(found, is.na(found), 0)
  }
  by_chance <- outer(rowSums(counts), colSums(counts)) / sum(counts)
  own <- of_mixture(0, by_chance)
  limit <- function(other) {
    excess <- function(share) with(as.list(of_mixture(share, other)), abs(value - own[1]) - qnorm(0.975) * ASE)
    if (excess(1) < 1e-9) return(of_mixture(1, other)[1])
    if (excess(1e-7) > 0) return(own[1])
    of_mixture(uniroot(excess, c(1e-7, 1), tol = 1e-12)$root, other)[1]
  }
  low <- own[1] - qnorm(0.975) * of_mixture(1, by_chance)[2]
  low <- if (low > 0) limit(by_chance) else max(low, -1)
  unname(c(own[1], low, limit(diag((rowSums(counts) + colSums(counts)) / 2)), own[2]))
}

weighted_fleiss <- function(readings, power) {
  weights <- grade_weights(nlevels(readings[[1]]), power)
  observed <- mean(combn(readings, 2, function(pair) mean(weights[data.matrix(pair)])))
  shares <- c(prop.table(table(unlist(readings))))
  chance <- sum(weights * outer(shares, shares))
  (observed - chance) / (1 - chance)
}

intraclass <- function(readings, form, averaged) {
  model <- if (form == "one_way") "oneway" else "twoway"
  single <- with(irr::icc(readings, model, sub("one_way", "consistency", form)), c(value, lbound, ubound))
  if (averaged) ncol(readings) * single / (1 + (ncol(readings) - 1) * single) else single
}

bland_altman <- function(gaps) {
  n <- length(gaps)
  reach <- c(qnorm(0.975), suppressWarnings(qt(c(0.025, 0.975), n - 1, qnorm(0.975) * sqrt(n))) / sqrt(n))
  mean(gaps) + sd(gaps) * rbind(c(0, -1, 1) * qt(0.975, n - 1) / sqrt(n), -reach[c(1, 3, 2)], reach)
}

mean_figures <- function(x) {
  known <- c(na.omit(x))
  margin <- if (length(known) > 1) qt(0.975, length(known) - 1) * sd(known) / sqrt(length(known)) else NA
  c(length(known), sum(is.na(x)), mean(known), mean(known) + c(-1, 1) * margin, sd(known))
}

median_figures <- function(x) {
  x <- sort(x)
  rank <- if (length(x) > 5) qbinom(0.025, length(x), 0.5) else NA_real_
  c(median(x), x[c(rank, length(x) + 1 - rank)], quantile(x, c(0, 1, 3, 4) / 4, type = 2))
}

level_figures <- function(x) t(sapply(table(x), function(count) c(count, exact_share(count, sum(!is.na(x))))))
