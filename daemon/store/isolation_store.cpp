#include "store/isolation_store.hpp"

#include "record/encoding.hpp"
#include "store/schema.hpp"

namespace heapsoak::isolate {

void write_isolation(const fs::path& folder, const Isolation& isolation) {
  sqlite::Database database(folder / schema::file_name, sqlite::Database::Access::write);
  database.prepare("INSERT INTO isolations VALUES ((SELECT max(id) FROM starts), ?, ?)")
      .bind(isolation.workload)
      .bind(encoding::encode(isolation))
      .run();
}

Isolations read_isolations(const fs::path& folder) {
  sqlite::Database database = schema::open_to_read(folder).value();
  Isolations all;
  for (auto rows = database.prepare(
           "SELECT isolation FROM isolations WHERE start = (SELECT max(id) FROM starts) ORDER BY rowid");
       rows.next_row();)
    all.push_back(encoding::decode<Isolation>(rows.text(0)));
  return all;
}

}  // namespace heapsoak::isolate
