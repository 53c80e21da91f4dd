#include "store/explanation_store.hpp"

#include "record/encoding.hpp"
#include "store/schema.hpp"

namespace heapsoak::explain {

void write_explanation(const fs::path& folder, const Explanation& explanation) {
  sqlite::Database database(folder / schema::file_name, sqlite::Database::Access::write);
  database
      .prepare(
          "INSERT INTO explanations VALUES ((SELECT max(id) FROM starts), ?, ?, ?) "
          "ON CONFLICT (start, workload, allocator) DO UPDATE SET explanation = excluded.explanation")
      .bind(explanation.workload)
      .bind(explanation.allocator)
      .bind(encoding::encode(explanation))
      .run();
}

Explanations read_explanations(const fs::path& folder) {
  sqlite::Database database = schema::open_to_read(folder).value();
  Explanations all;
  for (auto rows = database.prepare(
           "SELECT explanation FROM explanations WHERE start = (SELECT max(id) FROM starts) ORDER BY rowid");
       rows.next_row();)
    all.push_back(encoding::decode<Explanation>(rows.text(0)));
  return all;
}

}  // namespace heapsoak::explain
