#include "trace/import/import.hpp"

#include <deque>
#include <regex>

#include "base/error.hpp"
#include "base/text.hpp"
#include "trace/import/log_file.hpp"
#include "trace/import/log_format.hpp"
#include "trace/ledger.hpp"
#include "trace/names.hpp"

namespace heapsoak::trace {
namespace {

constexpr std::size_t most_quoted_bytes = 100;

const LogFormat& format_that_starts(std::string_view line, const std::string& place) {
  const std::string start(line.substr(0, most_quoted_bytes));
  std::vector<std::string> titles;
  for (const LogFormat* format : log_formats) {
    if (std::regex_search(start, std::regex(format->first_line), std::regex_constants::match_continuous))
      return *format;
    titles.emplace_back(format->title);
  }
  if (line == trim(magic)) fail("{}: this is a trace already, and needs no import", place);
  if (start.find('\0') != std::string::npos)
    fail("{}: this is not text in ASCII or UTF-8, nor packed in a known way", place);
  fail("{}: no known log starts with '{}'; those are {}", place, start, join(titles, ", "));
}

void check_limits(const Request& request) {
  if (request.address == 0) return;
  if (request.size > most_block_bytes) throw BadLine("no allocation of that size can succeed");
  if (request.alignment_bits > most_alignment_bits)
    throw BadLine("no allocation of that alignment can succeed");
}

fs::path unused(const fs::path& trace, Overwrite overwrite) {
  std::error_code missing;
  if (overwrite == Overwrite::never && fs::is_regular_file(trace, missing) && !fs::is_empty(trace, missing))
    fail("-o: {} exists already; choose another name, or replace it with --force", trace.string());
  return trace;
}

// The traces of one log, which get their names only once all are whole.
class Conversion {
 public:
  Conversion(fs::path output, Overwrite overwrite, Origin origin)
      : output_(std::move(output)), overwrite_(overwrite), origin_(origin) {}

  void take(const LogEntry& entry) {
    if (entry.milliseconds && !start_) start_ = entry.milliseconds;
    if (entry.milliseconds) now_ = std::max(*entry.milliseconds, *start_) - *start_;
    if (!entry.request) return;
    check_limits(*entry.request);
    const auto [known, is_new] = by_id_.try_emplace(entry.process, nullptr);
    if (is_new)
      known.value() =
          &processes_.emplace_back(unused(path_of_process(output_, processes_.size()), overwrite_), origin_);
    Process& process = *known->second;
    ++process.events;
    process.ledger.advance_to(now_);
    process.ledger.take(*entry.request);
  }

  // Nothing if the log holds no allocation.
  std::vector<ImportedProcess> finish() {
    std::vector<ImportedProcess> done;
    for (Process& process : processes_) {
      process.ledger.advance_to(now_);
      process.ledger.writer().flush(Ending::complete);
      done.push_back({process.draft.path(), process.events, process.ledger.writer().totals()});
    }
    if (std::ranges::all_of(done, [](const ImportedProcess& each) { return each.totals.requests == 0; }))
      return {};
    for (Process& process : processes_) process.draft.publish();
    return done;
  }

 private:
  struct Process {
    Process(const fs::path& path, Origin origin)
        : draft(path), ledger(Writer(draft.descriptor(), path, origin)) {}

    DraftFile draft;
    Ledger ledger;
    std::uint64_t events = 0;
  };

  fs::path output_;
  Overwrite overwrite_;
  Origin origin_;
  std::deque<Process> processes_;
  AddressMap<Process*> by_id_;
  std::optional<std::uint64_t> start_;
  std::uint64_t now_ = 0;
};

std::optional<std::string_view> next_filled_line(LogFile& log) {
  while (const auto line = log.next_line()) {
    if (const std::string_view text = trim(*line); !text.empty()) return text;
  }
  return std::nullopt;
}

}  // namespace

Import import_log(int file, const std::string& name, const fs::path& output, Overwrite overwrite) {
  LogFile log(file, name);
  const auto place = [&] { return fmt::format("{}:{}", name, log.line_number()); };
  std::optional<std::string_view> line = next_filled_line(log);
  if (!line) fail("{} is empty", name);
  const std::string first_place = place();
  const LogFormat& format = format_that_starts(*line, first_place);
  const LineReader read = format.make_reader();
  Conversion conversion(output, overwrite, format.origin);
  try {
    for (; line; line = next_filled_line(log)) conversion.take(read(*line));
  } catch (const BadLine& cause) {
    fail("{}: cannot read line {} as {}: {}\n  {}", place(), log.line_number(), format.title, cause.what(),
         line->substr(0, most_quoted_bytes));
  }
  Import done{format.origin, format.title, conversion.finish()};
  if (done.processes.empty()) fail("{} is a log of {}, but holds no allocation", name, format.title);
  return done;
}

}  // namespace heapsoak::trace
