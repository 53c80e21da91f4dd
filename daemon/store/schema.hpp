#pragma once

#include "record/sample_columns.hpp"
#include "store/sqlite.hpp"

namespace heapsoak::schema {

// A column that may be NULL, or a table that may be empty, can be added with no new format: a file that lacks
// it is read as if it were NULL or empty there, and gains it when it is next written.
inline constexpr std::int64_t format = 1;
inline constexpr const char* file_name = "run.db";

// The names of a sample's columns, between commas.
std::string sample_columns();

// One view of the run in a folder, though a daemon may be writing to it. The file is not changed.
// Nothing if it is blank, as a start leaves it that was killed before its first commit.
std::optional<sqlite::Database> open_to_read(const fs::path& folder);

// Throws unless it is blank, or a run in a format that this version reads.
void check_format(sqlite::Database& database, const fs::path& folder);

// Adds the tables and columns that it lacks. Call it inside a transaction, so that a failure leaves the file
// whole.
void bring_up_to_date(sqlite::Database& database);

// A column of the latest start's row in `nights`, which only some runs have.
std::optional<std::string> of_latest_night(sqlite::Database& database, const char* column);

}  // namespace heapsoak::schema
