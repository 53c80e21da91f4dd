#pragma once

#include <array>

#include "record/sample_columns.hpp"
#include "store/sqlite.hpp"

// The layout of run.db. docs/store.md describes it, and a change needs a new format and a migration.
namespace heapsoak::schema {

inline constexpr std::int64_t format = 1;
inline constexpr const char* file_name = "run.db";

// The names of a sample's columns, each followed by `suffix`, between commas.
std::string sample_columns(const std::string& suffix = "");

bool is_blank(sqlite::Database& database);
void create(sqlite::Database& database);

// A column of the latest start's row in `nights`, a table that only some runs have.
std::optional<std::string> of_latest_night(sqlite::Database& database, const char* column);

// Throws unless the database is a run in a format that this version reads.
void check_format(sqlite::Database& database, const fs::path& file);

}  // namespace heapsoak::schema
