# Runs one of bnlearn's searches for each line on standard input, and answers with its arrows.
# Arguments: a CSV file of categories, and the name of the search.
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], header = FALSE, colClasses = "factor")
learn <- getExportedValue("bnlearn", arguments[2])
invisible(learn(data[, 1:2]))
input <- file("stdin", "r")
cat("ready\n")
flush(stdout())
while (length(readLines(input, 1))) {
  cat(match(t(bnlearn::arcs(learn(data))), names(data)) - 1, "\n")
  flush(stdout())
}
