#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "base/sample.hpp"

struct sqlite3;
struct sqlite3_stmt;

// A thin layer over SQLite's C interface. Every failure is an Error that names the file.
namespace heapsoak::sqlite {

class Statement {
 public:
  Statement(sqlite3* database, const std::string& sql);

  // Each call fills the next parameter.
  Statement& bind(std::int64_t value);
  Statement& bind(Figure value);
  Statement& bind(double value);
  Statement& bind(std::string_view value);

  // False after the last row, and the statement can then be used again.
  bool next_row();
  void run() {
    while (next_row()) continue;
  }

  std::int64_t integer(int column) const;
  Figure figure(int column) const;
  double real(int column) const;
  std::string text(int column) const;

 private:
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  int bound_ = 0;
};

class Database {
 public:
  enum class Access { read, write };

  Database(const fs::path& file, Access access);

  void execute(const std::string& sql);
  Statement prepare(const std::string& sql) { return {database_.get(), sql}; }
  // For what runs again and again: it is parsed once.
  Statement& prepared(const std::string& sql);
  std::int64_t query_integer(const std::string& sql);
  // All of `work` is committed, or none of it.
  void transact(const std::function<void()>& work);

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  std::map<std::string, Statement> prepared_;  // last, so that they end before the database closes
};

}  // namespace heapsoak::sqlite
