#include "store/bisection_store.hpp"

#include "record/encoding.hpp"
#include "store/schema.hpp"

namespace heapsoak::bisect {
namespace {

void write_bisection_to(const fs::path& file, const Bisection& bisection) {
  sqlite::Database database(file, sqlite::Database::Access::write);
  database.transact([&] {
    database.prepare("INSERT OR REPLACE INTO bisections VALUES ((SELECT max(id) FROM starts), ?)")
        .bind(encoding::encode(bisection))
        .run();
    database.prepare("UPDATE starts SET job = 'bisect', further_ns = max(0, ? - elapsed_ns)")
        .bind(from_seconds(bisection.seconds).count())
        .run();
  });
}

}  // namespace

void adopt_run(const fs::path& source, const fs::path& folder, const Bisection& bisection) {
  const fs::path draft = fs::absolute(folder) / "run.db.new";
  std::error_code error;
  fs::remove(draft, error);
  sqlite::Database(source / schema::file_name, sqlite::Database::Access::write)
      .prepare("VACUUM INTO ?")
      .bind(draft.string())
      .run();
  write_bisection_to(draft, bisection);
  fs::rename(draft, folder / schema::file_name, error);
  if (error) fail("cannot write {}: {}", (folder / schema::file_name).string(), error.message());
}

void write_bisection(const fs::path& folder, const Bisection& bisection) {
  write_bisection_to(folder / schema::file_name, bisection);
}

std::optional<Bisection> read_bisection(const fs::path& folder) {
  std::optional<sqlite::Database> database = schema::open_to_read(folder);
  if (!database) return std::nullopt;
  sqlite::Statement row = database->prepare("SELECT bisection FROM bisections");
  return row.next_row() ? std::optional(encoding::decode<Bisection>(row.text(0))) : std::nullopt;
}

}  // namespace heapsoak::bisect
