#include "store/night_store.hpp"

#include "config/masking.hpp"
#include "record/encoding.hpp"
#include "store/schema.hpp"

namespace heapsoak::gate {

void write_night(const fs::path& folder, const Gate& gate, const Night& night) {
  sqlite::Database database(folder / schema::file_name, sqlite::Database::Access::write);
  database.transact([&] {
    schema::bring_up_to_date(database);
    sqlite::Statement insert =
        database.prepare("INSERT OR REPLACE INTO nights SELECT max(id), ?, ? FROM starts");
    insert.bind(encoding::encode(night)).bind(encoding::encode(gate)).run();
  });
}

std::optional<Night> read_night(const fs::path& folder) {
  std::optional<sqlite::Database> database = schema::open_to_read(folder);
  const std::optional<std::string> text =
      database ? schema::of_latest_night(*database, "night") : std::nullopt;
  if (!text) return std::nullopt;
  auto night = encoding::decode<Night>(*text);
  // Earlier releases masked less. `exec` names a workload after its program.
  for (NightPoint& point : night.cells)
    point.terms = masked_terms(point.terms, point.workload, point.workload);
  return night;
}

}  // namespace heapsoak::gate
