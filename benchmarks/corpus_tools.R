# quanteda's side of corpus_tools.py. Each result is a CSV file with the columns row, column and value.
suppressMessages({library(quanteda); library(Matrix)})
given <- commandArgs(TRUE)
setwd(given[2])
quanteda_options(threads = as.integer(given[3]))
node <- given[4]
window <- as.integer(given[5])
docs <- jsonlite::fromJSON("docs.json")
categories <- dictionary(file = "dictionary.yml")

save_rows <- function(name, row, column, value) {
  write.csv(data.frame(row, column, value), paste0(name, ".csv"), row.names = FALSE, fileEncoding = "UTF-8")
}

save_cells <- function(name, counts) {
  cells <- mat2triplet(drop0(as(counts, "CsparseMatrix")))
  save_rows(name, rownames(counts)[cells$i], colnames(counts)[cells$j], cells$x)
}

# G², with no correction, of the words that are commoner in a than in b. quanteda.textstats is not in conda-forge.
keyness <- function(a, b) {
  seen <- cbind(a, b, sum(a) - a, sum(b) - b)
  share <- (a + b) / sum(a, b)
  expected <- cbind(share %o% c(sum(a), sum(b)), (1 - share) %o% c(sum(a), sum(b)))
  g2 <- 2 * rowSums(seen * log(seen / expected), na.rm = TRUE)
  sort(g2[a / sum(a) > b / sum(b)], decreasing = TRUE)
}

if (given[1] == "agree") {
  # The same tokens: runs of letters and digits, with the apostrophes inside them.
  text <- chartr("\u2019", "'", stringi::stri_trans_tolower(docs$text))
  words <- as.tokens(setNames(stringi::stri_extract_all_regex(text, "[\\p{L}\\p{N}]+('[\\p{L}\\p{N}]+)*"), docs$id))
  save_cells("matrix", dfm(words))
  save_cells("dictionary", cbind(dfm(tokens_lookup(words, categories, levels = 1)), dfm(tokens_lookup(words, categories))))
  groups <- as.matrix(dfm_group(dfm(words), docs$group))
  sides <- list(keyness(groups["Republican", ], groups["Democratic", ]), keyness(groups["Democratic", ], groups["Republican", ]))
  save_rows("keyness", rep(c("Republican", "Democratic"), lengths(sides)), names(unlist(sides)), unlist(sides))
  pairs <- as(fcm(words, "window", window = window, tri = FALSE), "CsparseMatrix")
  save_cells("collocates", pairs[node, , drop = FALSE])
  save_cells("pairs", triu(pairs, 1))
  reopened <- readMM("ours.mtx")
  dimnames(reopened) <- lapply(c("ours.rows.txt", "ours.columns.txt"), readLines, encoding = "UTF-8")
  save_cells("reopened", as.dfm(reopened))
} else {
  jobs <- list(
    dictionary = function(words) dfm(tokens_lookup(words, categories)),
    keyness = function(words) {
      groups <- as.matrix(dfm_group(dfm(words), docs$group == "sci.space"))
      keyness(groups["TRUE", ], groups["FALSE", ])
    },
    collocates = function(words) featfreq(dfm(tokens_keep(words, node, window = window))),
    pairs = function(words) fcm(tokens_tolower(words), "window", window = window),
    matrix = dfm
  )
  least <- function(time) min(replicate(as.integer(given[6]), time()))
  what <- given[7]
  chosen <- given[-(1:7)]
  # Splitting is timed once for all jobs, and added to each. A job changes its tokens in place, so it gets a copy.
  words <- NULL
  splitting <- least(function() {
    system.time(words <<- tokens(docs$text, what, remove_punct = what == "word", xptr = TRUE))[["elapsed"]]
  })
  seconds <- sapply(jobs[chosen], function(job) least(function() {
    copy <- as.tokens_xptr(words)
    system.time(job(copy))[["elapsed"]]
  }))
  save_rows("times", chosen, what, splitting + seconds)
}
