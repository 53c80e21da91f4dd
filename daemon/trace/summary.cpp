#include "trace/summary.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/units.hpp"
#include "trace/checksum.hpp"

namespace heapsoak::trace {
namespace {

constexpr std::size_t most_course_points = 512;

// False at the end of the file.
bool read_at(int file, const std::string& name, std::uint64_t offset, void* into, std::size_t bytes) {
  const ssize_t got = ::pread(file, into, bytes, static_cast<off_t>(offset));
  if (got < 0) fail_errno("{}: cannot read", name);
  return static_cast<std::size_t>(got) == bytes;
}

Origin read_origin(int file, const std::string& name) {
  FileHeader header;
  if (!read_at(file, name, 0, &header, sizeof header) || !bytes_of(header).starts_with(magic))
    fail("{} is not a trace; `heapsoak record` makes one, and `heapsoak import` converts a log", name);
  if (header.version > format_version) {
    fail("{} is a trace of format {}, and this heapsoak reads up to {}; use a newer one", name,
         header.version, format_version);
  }
  if (header.version == 0 || header.origin > Origin::logalloc) fail("{}: its header is damaged", name);
  return header.origin;
}

// A replay sizes its tables by the totals.
bool can_follow(const ChunkHeader& header, const Totals& before) {
  const Totals& totals = header.totals;
  return header.header_checksum == checksum_of(header) && header.payload_bytes <= most_payload_bytes &&
         header.ending <= Ending::stopped &&
         totals.requests - before.requests <= header.counts[steps_column] &&
         totals.milliseconds >= before.milliseconds && totals.milliseconds <= most_milliseconds &&
         totals.seats >= 1 && totals.seats <= most_seats &&
         totals.slots <= std::min(totals.requests, most_slots);
}

// A point is kept once either its requests or its time have moved on by a share of the whole so far.
void thin(std::vector<CoursePoint>& course) {
  const CoursePoint last = course.back();
  std::size_t kept = 1;
  for (std::size_t index = 1; index + 1 < course.size(); ++index) {
    const CoursePoint& before = course[kept - 1];
    if (course[index].requests - before.requests > last.requests / (most_course_points / 4) ||
        course[index].milliseconds - before.milliseconds > last.milliseconds / (most_course_points / 4))
      course[kept++] = course[index];
  }
  course.resize(kept);
  course.push_back(last);
}

}  // namespace

Summary summarise(int file, const std::string& name) {
  Summary summary{.origin = read_origin(file, name), .bytes = sizeof(FileHeader)};
  const auto reject = [&] {
    fail("{0} is damaged after byte {1}; `head -c {1}` gives the part that is good", name, summary.bytes);
  };
  ChunkHeader header;
  std::string payload;
  while (summary.ending == Ending::none && read_at(file, name, summary.bytes, &header, sizeof header)) {
    if (!can_follow(header, summary.totals)) reject();
    payload.resize(header.payload_bytes);
    if (!read_at(file, name, summary.bytes + sizeof header, payload.data(), payload.size())) break;
    if (checksum_of(payload) != header.payload_checksum) reject();
    summary.bytes += sizeof header + payload.size();
    summary.digest = checksum_of(bytes_of(header), summary.digest);
    summary.ending = header.ending;
    summary.totals = header.totals;
    if (summary.course.size() >= most_course_points) thin(summary.course);
    summary.course.push_back({header.totals.requests, header.totals.milliseconds, header.totals.live_bytes});
  }
  if (char more = 0; summary.ending != Ending::none && read_at(file, name, summary.bytes, &more, 1)) reject();
  return summary;
}

std::string describe(const Totals& totals) {
  const std::string time = totals.seconds() ? " in " + format_seconds(*totals.seconds()) : "";
  return fmt::format("{} of {}{}; at most {} live, and {} at the end",
                     format_count(totals.requests, "request"), format_count(totals.threads, "thread"), time,
                     format_bytes(static_cast<double>(totals.peak_live_bytes)),
                     format_bytes(static_cast<double>(totals.live_bytes)));
}

std::vector<std::string> gaps_of(const Totals& totals, Ending ending) {
  std::vector<std::string> gaps;
  if (ending == Ending::none) {
    gaps.emplace_back(
        "The trace was cut short, as by a full disk or a killed recorder, and is usable up to that point.");
  } else if (ending == Ending::killed) {
    gaps.emplace_back("The recorded process was killed, and its trace is usable up to that point.");
  } else if (ending == Ending::stopped) {
    gaps.emplace_back("The recording was stopped while the process still ran.");
  }
  if (totals.unmatched_frees > 0) {
    gaps.push_back(fmt::format("It leaves out {} of blocks that it had not seen allocated.",
                               format_count(totals.unmatched_frees, "free")));
  }
  if (totals.missed_frees > 0) {
    gaps.push_back(
        fmt::format("It adds {} of blocks whose address was given out again while they seemed live.",
                    format_count(totals.missed_frees, "free")));
  }
  return gaps;
}

std::string describe_file(const std::string& name, const Totals& totals, Ending ending) {
  std::string text = fmt::format("{}: {}.", name, describe(totals));
  for (const std::string& gap : gaps_of(totals, ending)) text += "\n  " + gap;
  return text;
}

}  // namespace heapsoak::trace
