# kohonen.R FILE ERROR: an 8x8 map, trained for the fewest passes that come within 1% of the given
# quantisation error.  Prints its error and the seconds of that run, reading included.
library(kohonen)
arguments <- commandArgs(trailingOnly = TRUE)

for (passes in c(1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100)) {
  set.seed(1)
  seconds <- system.time({
    rows <- matrix(scan(arguments[1], quiet = TRUE), ncol = 2, byrow = TRUE)
    fit <- som(rows, somgrid(8, 8), rlen = passes)
  })[["elapsed"]]
  error <- mean(sqrt(rowSums((rows - getCodes(fit)[fit$unit.classif, ])^2)))
  if (error <= 1.01 * as.numeric(arguments[2])) break
}
cat("quantisation ", error, "\n# seconds ", seconds, "\n", sep = "")
