# Time an R expression on a table: Rscript peer.R TABLE PREPARE RUN LABEL SECONDS FIRST_LIMIT
# It runs until SECONDS have passed, and at least twice if the first call is under FIRST_LIMIT.
# Prints the best time in seconds on the first line, then the answer,
# as one tab-separated label and value a line.
arguments <- commandArgs(trailingOnly = TRUE)
schema <- jsonlite::read_json(paste0(arguments[1], ".json"))
connection <- file(arguments[1], "rb")
row_count <- file.size(arguments[1]) / 8 / length(schema)
read_column <- function(column) {
  values <- readBin(connection, "double", row_count)
  if (column$type == "number") return(values)
  labels <- structure(as.integer(values), levels = unlist(column$levels), class = "factor")
  if (column$type == "text") as.character(labels) else labels
}
data <- as.data.frame(setNames(lapply(schema, read_column), sapply(schema, `[[`, "name")))
close(connection)
estimates <- function(table) {
  get_column <- function(index) setNames(table[, index], rownames(table)) # one row loses its name
  list(estimate = get_column(1), std_error = get_column(2))
}

# A named vector, with the same paths as flatten_answer in agreement.py.
flatten_answer <- function(answer) {
  if (is.matrix(answer) || is.data.frame(answer)) {
    get_column <- function(name) setNames(answer[, name], rownames(answer))
    answer <- sapply(colnames(answer), get_column, simplify = FALSE)
  }
  if (is.null(names(answer))) {
    if (length(answer) != 1) stop("answer has ", length(answer), " values and no names")
    return(c(value = answer))
  }
  if (!is.list(answer)) return(answer)
  add_prefix <- function(key, part) setNames(part, paste0(key, "/", names(part)))
  unlist(unname(Map(add_prefix, names(answer), lapply(answer, flatten_answer))))
}

invisible(eval(parse(text = arguments[2])))
run <- eval(parse(text = paste("function() {", arguments[3], "}")))

times <- c()
while (!length(times) || sum(times) < as.numeric(arguments[if (length(times) == 1) 6 else 5])) {
  start <- Sys.time()
  answer <- run()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
values <- flatten_answer(eval(parse(text = arguments[4])))
writeLines(sprintf("%.17g", min(times)))
writeLines(sprintf("%s\t%.17g", names(values), as.numeric(values)))
