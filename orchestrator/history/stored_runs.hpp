#pragma once

#include "history/store.hpp"

// The work of `report`, `diff` and `history`. All throw InputError for what cannot be found or
// read.
namespace envmatrix::history {

// How the store knows a matrix file.
std::string matrix_key(const std::string& path);

// Gives a stored run's cells their history and, if the report has none, its comparison.
void add_past(Store& store, const std::string& matrix, Store::Scope scope, Report& report);

// From a JSON file, a run's number, or a matrix's file or name for its last run. With no `source`,
// the last run of any.
Report load_report(const std::string& source);

// The later of two sources with its changes since the earlier. Given one matrix or run, or
// nothing, the run is compared with those before it.
Report diff_of(const Strings& sources);

std::vector<RunSummary> run_history(const std::string& matrix, size_t limit);
// Each run, newest first, with only the cells that have these NAME=VALUE, and their changes.
std::vector<Report> cell_history(const std::string& matrix, const Strings& filters, size_t limit);

}  // namespace envmatrix::history
