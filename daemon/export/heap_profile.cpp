#include "export/heap_profile.hpp"

#include <zlib.h>
#include <algorithm>
#include <map>
#include <protozero/pbf_writer.hpp>

#include "analysis/frames.hpp"
#include "base/error.hpp"
#include "export/wording.hpp"

namespace heapsoak {
namespace {

// The numbers of profile.proto.
enum ProfileField : protozero::pbf_tag_type {
  sample_type_field = 1,
  sample_field = 2,
  mapping_field = 3,
  location_field = 4,
  function_field = 5,
  string_field = 6,
  time_field = 9,
  period_type_field = 11,
  default_sample_type_field = 14,
};
constexpr protozero::pbf_tag_type line_field_of_location = 4;

// The profile's table of strings, whose first is empty.
class Strings {
 public:
  explicit Strings(protozero::pbf_writer& writer) : writer_(writer) { place_of(""); }

  std::int64_t place_of(const std::string& text) {
    const auto [entry, is_new] = places_.try_emplace(text, std::ssize(places_));
    if (is_new) writer_.add_string(string_field, text);
    return entry->second;
  }

 private:
  protozero::pbf_writer& writer_;
  std::map<std::string, std::int64_t> places_;
};

// A message whose fields 1, 2 and so on are these.
void add_numbers(protozero::pbf_writer& parent, protozero::pbf_tag_type field,
                 std::initializer_list<std::int64_t> numbers) {
  protozero::pbf_writer message(parent, field);
  for (protozero::pbf_tag_type next = 1; const std::int64_t number : numbers)
    message.add_int64(next++, number);
}

struct SourceLine {
  std::string function;
  std::string file;
  std::int64_t line = 0;
};

SourceLine source_of(const std::string& frame) {
  const std::size_t start = start_of_place(frame);
  if (start == 0) return {frame};
  const std::string place = frame.substr(start + 1, frame.size() - start - 2);
  const std::size_t offset = place.rfind("+0x");
  const std::size_t colon = offset == std::string::npos ? place.rfind(':') : std::string::npos;
  return {frame.substr(0, start - 1), place.substr(0, std::min(offset, colon)),
          colon != std::string::npos ? std::atoll(&place[colon + 1]) : 0};
}

constexpr std::int64_t end_of_addresses = std::int64_t{1} << 62;

// Grafana Alloy tells stacks apart by their addresses alone, and remembers them from one scrape to the next.
// A frame has none, so it gets one that depends only on its text.
std::uint64_t address_for(const std::string& frame) {
  return 1 + std::hash<std::string>()(frame) % (end_of_addresses - 1);
}

std::string gzipped(std::string bytes) {
  constexpr int window_with_gzip_header = 15 + 16;
  z_stream stream{};
  if (::deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_with_gzip_header, 8,
                     Z_DEFAULT_STRATEGY) != Z_OK)
    fail("cannot compress the profile");
  std::string packed(::deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  ::deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  ::deflateEnd(&stream);
  return packed;
}

}  // namespace

std::string render_pprof(const HeapProfile& profile, Duration taken_at) {
  std::string message;
  protozero::pbf_writer writer(message);
  Strings strings(writer);
  const auto add_type = [&](protozero::pbf_tag_type field, const char* type, const char* unit) {
    add_numbers(writer, field, {strings.place_of(type), strings.place_of(unit)});
  };
  add_type(sample_type_field, "inuse_objects", "count");
  add_type(sample_type_field, "inuse_space", "bytes");
  add_type(period_type_field, "space", "bytes");
  writer.add_int64(default_sample_type_field, strings.place_of("inuse_space"));
  writer.add_int64(time_field, taken_at.count());
  // Pyroscope wants a mapping for every location. This one has no file, and says that all is named already.
  add_numbers(writer, mapping_field, {1, 0, end_of_addresses, 0, 0, 0, 1, 1, 1, 1});
  std::map<std::pair<std::string, std::string>, std::int64_t> functions;
  for (std::size_t index = 0; index < profile.frames.size(); ++index) {
    const SourceLine source = source_of(profile.frames[index]);
    const auto [function, is_new] =
        functions.try_emplace({source.function, source.file}, std::ssize(functions) + 1);
    if (is_new)
      add_numbers(writer, function_field,
                  {function->second, strings.place_of(source.function), 0, strings.place_of(source.file)});
    protozero::pbf_writer location(writer, location_field);
    location.add_uint64(1, index + 1);
    location.add_uint64(2, 1);
    location.add_uint64(3, address_for(profile.frames[index]));
    add_numbers(location, line_field_of_location, {function->second, source.line});
  }
  for (const HeapProfile::Stack& stack : profile.stacks) {
    std::vector<std::int64_t> locations = stack.frames;
    for (std::int64_t& id : locations) ++id;
    const std::array values{stack.blocks, stack.bytes};
    protozero::pbf_writer sample(writer, sample_field);
    sample.add_packed_int64(1, locations.begin(), locations.end());
    sample.add_packed_int64(2, values.begin(), values.end());
  }
  return gzipped(std::move(message));
}

std::string render_folded(const HeapProfile& profile) {
  std::string text;
  for (const HeapProfile::Stack& stack : profile.stacks) {
    for (auto place = stack.frames.rbegin(); place != stack.frames.rend(); ++place) {
      std::string frame = wording::name(profile.frames.at(*place));
      std::ranges::replace(frame, ';', ',');
      text += frame + (place + 1 != stack.frames.rend() ? ';' : ' ');
    }
    text += std::to_string(stack.bytes) + '\n';
  }
  return text;
}

}  // namespace heapsoak
