// Whatever is imported must read back, with the totals that the importer gave.
#include "trace/import/import.hpp"

#include "fuzz/target.hpp"
#include "support/traces.hpp"

void heapsoak::fuzz::try_input(const std::string& bytes) {
  trace::Import done;
  if (!accepts([&] { done = trace::import_log(file_with(bytes).get(), "log", "imported.trace"); })) return;
  for (const trace::ImportedProcess& process : done.processes) {
    if (test::summary_of(process.trace).totals != process.totals ||
        test::requests_in(process.trace).size() != process.totals.requests)
      std::abort();
    fs::remove(process.trace);
  }
}
