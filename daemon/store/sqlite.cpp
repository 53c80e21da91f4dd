#include "store/sqlite.hpp"

#include <sqlite3.h>

#include "base/error.hpp"

namespace heapsoak::sqlite {
namespace {

[[noreturn]] void fail_with(sqlite3* database) {
  fail("{}: {}", sqlite3_db_filename(database, "main"), sqlite3_errmsg(database));
}

}  // namespace

Statement::Statement(sqlite3* database, const std::string& sql) : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(database, sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK) fail_with(database);
  statement_.reset(prepared);
}

Statement& Statement::bind(std::int64_t value) {
  sqlite3_bind_int64(statement_.get(), ++bound_, value);
  return *this;
}

Statement& Statement::bind(Figure value) {
  if (value) return bind(*value);
  sqlite3_bind_null(statement_.get(), ++bound_);
  return *this;
}

Statement& Statement::bind(double value) {
  sqlite3_bind_double(statement_.get(), ++bound_, value);
  return *this;
}

Statement& Statement::bind(std::string_view value) {
  sqlite3_bind_text64(statement_.get(), ++bound_, value.empty() ? "" : value.data(), value.size(),
                      SQLITE_TRANSIENT, SQLITE_UTF8);
  return *this;
}

bool Statement::next_row() {
  if (sqlite3_step(statement_.get()) == SQLITE_ROW) return true;
  bound_ = 0;
  if (sqlite3_reset(statement_.get()) != SQLITE_OK) fail_with(sqlite3_db_handle(statement_.get()));
  return false;
}

std::int64_t Statement::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

Figure Statement::figure(int column) const {
  return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL ? Figure() : Figure(integer(column));
}

double Statement::real(int column) const { return sqlite3_column_double(statement_.get(), column); }

std::string Statement::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  return bytes == nullptr ? std::string()
                          : std::string(bytes, sqlite3_column_bytes(statement_.get(), column));
}

Database::Database(const fs::path& file, Access access) : database_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int flags =
      access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  // An absolute path cannot be taken for a "file:" address.
  const int status = sqlite3_open_v2(fs::absolute(file).c_str(), &opened, flags, nullptr);
  database_.reset(opened);
  if (status != SQLITE_OK) fail("{}: {}", file.string(), sqlite3_errstr(status));
  sqlite3_busy_timeout(opened, 500);
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
    fail_with(database_.get());
}

Statement& Database::prepared(const std::string& sql) {
  return prepared_.try_emplace(sql, database_.get(), sql).first->second;
}

std::int64_t Database::query_integer(const std::string& sql) {
  Statement query = prepare(sql);
  return query.next_row() ? query.integer(0) : 0;
}

void Database::transact(const std::function<void()>& work) {
  execute("BEGIN");
  try {
    work();
    execute("COMMIT");
  } catch (const Error&) {
    if (sqlite3_get_autocommit(database_.get()) == 0) execute("ROLLBACK");
    throw;
  }
}

}  // namespace heapsoak::sqlite
