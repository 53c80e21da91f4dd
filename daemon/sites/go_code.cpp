#include "sites/go_code.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.hpp"
#include "base/units.hpp"
#include "config/files/elf_file.hpp"

namespace heapsoak {
namespace {

constexpr std::uint32_t magic_of_go_18 = 0xfffffff0;
constexpr std::uint32_t magic_of_go_20 = 0xfffffff1;
constexpr std::uint64_t most_searched_bytes = 64 * mib;
// The runtime is linked first.
constexpr std::uint64_t most_functions_of_runtime = 6000;

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

std::string_view take_text(std::string_view& bytes) {
  const std::uint64_t length = take_varint(bytes);
  const std::string_view text = bytes.substr(0, length);
  bytes.remove_prefix(text.size());
  return text;
}

AddressRange range_of(const std::optional<GElf_Shdr>& section) {
  return section ? AddressRange{section->sh_addr,
                                section->sh_addr + std::min(section->sh_size, most_searched_bytes)}
                 : AddressRange{};
}

}  // namespace

std::string GoCode::bytes_at(AddressRange range) const {
  const auto segment =
      std::ranges::find_if(segments_, [&](const Segment& each) { return each.range.contains(range.begin); });
  if (segment == segments_.end() || range.end <= range.begin) return "";
  std::string bytes(std::min(range.end, segment->range.end) - range.begin, '\0');
  const ssize_t got = ::pread(file_.get(), bytes.data(), bytes.size(),
                              static_cast<off_t>(segment->offset + range.begin - segment->range.begin));
  bytes.resize(std::max<ssize_t>(got, 0));
  return bytes;
}

template <typename Plain>
Plain GoCode::read(std::uint64_t address) const {
  Plain value{};
  const std::string bytes = bytes_at({address, address + sizeof value});
  if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

std::string GoCode::text_at(std::uint64_t address) const {
  const std::string bytes = bytes_at({address, address + 512});
  return bytes.substr(0, bytes.find('\0'));
}

std::unique_ptr<GoCode> GoCode::open(const fs::path& file) {
  const ElfFile elf(file);
  if (!elf.section(".go.buildinfo")) return nullptr;
  auto code = std::make_unique<GoCode>();
  code->file_ = Descriptor(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  for (const GElf_Phdr& each : elf.segments) {
    if (each.p_type == PT_LOAD)
      code->segments_.push_back({{each.p_vaddr, each.p_vaddr + each.p_filesz}, each.p_offset});
  }
  if (!code->find_table(elf)) return nullptr;
  code->header_.text = code->find_text(elf);
  code->read_build(elf);
  return code;
}

// The C linker merges the table of a position-independent program into a larger section.
bool GoCode::find_table(const ElfFile& elf) {
  const auto is_at = [&](std::uint64_t address) {
    table_ = address;
    header_ = read<Header>(address);
    return (header_.magic == magic_of_go_18 || header_.magic == magic_of_go_20) && header_.zero == 0 &&
           header_.pointer_size == 8 && header_.names < header_.units && header_.units < header_.records;
  };
  if (is_at(range_of(elf.section(".gopclntab")).begin) ||
      is_at(range_of(elf.section(".data.rel.ro.gopclntab")).begin))
    return true;
  const AddressRange merged = range_of(elf.section(".data.rel.ro"));
  const std::string bytes = bytes_at(merged);
  constexpr std::string_view end_of_magic("\xff\xff\xff\0\0", 5);
  for (std::size_t at = 0; (at = bytes.find(end_of_magic, at + 1)) != std::string::npos;) {
    if (at % 8 == 1 && is_at(merged.begin + at - 1)) return true;
  }
  return false;
}

// Where the header lacks it, the module's data have it, and they start with the address of the header.
std::uint64_t GoCode::find_text(const ElfFile& elf) const {
  constexpr std::uint64_t place_in_module = 22 * sizeof(std::uint64_t);
  const AddressRange code = range_of(elf.section(".text"));
  if (code.contains(header_.text)) return header_.text;
  for (const char* name : {".go.module", ".noptrdata"}) {
    const AddressRange data = range_of(elf.section(name));
    const std::string bytes = bytes_at(data);
    const std::string_view pointer(reinterpret_cast<const char*>(&table_), sizeof table_);
    for (std::size_t at = 0; (at = bytes.find(pointer, at)) != std::string::npos; ++at) {
      if (const auto text = read<std::uint64_t>(data.begin + at + place_in_module); code.contains(text))
        return text;
    }
  }
  return code.begin;
}

void GoCode::read_build(const ElfFile& elf) {
  constexpr std::size_t header_size = 32;
  const std::string bytes = bytes_at(range_of(elf.section(".go.buildinfo")));
  std::string_view rest = std::string_view(bytes).substr(std::min(header_size, bytes.size()));
  version_ = printable(take_text(rest).substr(0, 40));
  for (const std::string& line : split(take_text(rest), '\n')) {
    if (line.starts_with("mod\t")) module_ = split(line, '\t').at(1);
  }
}

std::uint64_t GoCode::record_at(std::uint64_t address) const {
  const auto entry = [&](std::uint64_t index) {
    return read<Entry>(table_ + header_.records + index * sizeof(Entry));
  };
  const std::uint64_t offset = address - header_.text;
  if (offset < entry(0).start || offset >= entry(header_.functions).start) return 0;
  std::uint64_t low = 0;
  for (std::uint64_t high = header_.functions; high - low > 1;) {
    const std::uint64_t middle = low + (high - low) / 2;
    (entry(middle).start <= offset ? low : high) = middle;
  }
  return table_ + header_.records + entry(low).record;
}

// A table is pairs of changes: of the value, and of the address up to which that holds. -1 if it has none.
std::int64_t GoCode::value_at(std::uint32_t table, std::uint64_t offset_in_function) const {
  const std::uint64_t start = table_ + header_.tables + table;
  const std::string bytes = bytes_at({start, start + 64 + 4 * offset_in_function});
  std::string_view rest = table != 0 ? std::string_view(bytes) : "";
  std::int64_t value = -1;
  for (std::uint64_t end = 0; !rest.empty();) {
    const std::uint64_t change = take_varint(rest);
    if (change == 0 && end != 0) break;
    value += static_cast<std::int64_t>((change & 1) != 0 ? ~(change >> 1) : change >> 1);
    end += take_varint(rest) * header_.instruction_size;
    if (offset_in_function < end) return value;
  }
  return -1;
}

std::string GoCode::function_at(std::uint64_t address) const {
  const std::uint64_t record = record_at(address);
  return record != 0 ? text_at(table_ + header_.names + read<Record>(record).name) : "";
}

// The folder of a package that is not the program's own, or else nothing.
std::string GoCode::library_of(std::string_view function, const fs::path& file) const {
  const std::string_view first = function.substr(0, function.find_first_of("/["));
  const bool has_path = first.size() < function.size() && function[first.size()] == '/';
  const bool is_fetched =
      file.native().find('@') != std::string::npos || file.native().find("/vendor/") != std::string::npos;
  const bool is_own = function.starts_with("main.") || (!module_.empty() && function.starts_with(module_));
  const bool is_standard = !has_path || first.find('.') == std::string_view::npos;
  return is_fetched || (!is_own && is_standard) ? file.parent_path().filename().string() : "";
}

std::optional<NamedFrame> GoCode::frame_at(std::uint64_t address) const {
  const std::uint64_t place = record_at(address);
  if (place == 0) return std::nullopt;
  const auto record = read<Record>(place);
  const std::uint64_t offset = address - header_.text - record.start;
  const std::string function = text_at(table_ + header_.names + record.name);
  const std::int64_t file_number = value_at(record.file_table, offset);
  if (file_number < 0) return NamedFrame{printable(function), true};
  const fs::path file =
      text_at(table_ + header_.file_names +
              read<std::uint32_t>(table_ + header_.units + 4 * (record.unit + file_number)));
  // The third of its further tables says whether the line is of a function that was inlined, whose name is
  // elsewhere.
  const std::uint64_t further = place + sizeof record + (header_.magic == magic_of_go_20 ? 8 : 4);
  const bool is_inlined =
      record.further_tables > 2 && value_at(read<std::uint32_t>(further + 8), offset) >= 0;
  const fs::path own_file = text_at(
      table_ + header_.file_names +
      read<std::uint32_t>(table_ + header_.units + 4 * (record.unit + value_at(record.file_table, 0))));
  const bool is_foreign = is_inlined && file.parent_path() != own_file.parent_path() &&
                          (module_.empty() || file.native().find("/src/") != std::string::npos ||
                           file.native().find('@') != std::string::npos);
  const std::string library =
      is_foreign ? file.parent_path().filename().string() : library_of(function, file);
  const std::string where =
      fmt::format("{}:{}", (library / file.filename()).string(), value_at(record.line_table, offset));
  const std::string name = function.substr(function.rfind('/', function.find_first_of("([")) + 1);
  return NamedFrame{printable(fmt::format("{}{} ({})", is_inlined ? "inlined in " : "", name, where)),
                    function.starts_with("runtime.") || function.starts_with("internal/runtime/") ||
                        file.filename().native().starts_with("_cgo_") || file.filename() == "<autogenerated>",
                    function == "main.main" && !is_inlined};
}

AddressRange GoCode::runtime_function(std::string_view name) const {
  for (std::uint64_t index = 0; index < std::min(header_.functions, most_functions_of_runtime); ++index) {
    const auto [own, next] = read<std::array<Entry, 2>>(table_ + header_.records + index * sizeof(Entry));
    if (text_at(table_ + header_.names + read<Record>(table_ + header_.records + own.record).name) == name)
      return {header_.text + own.start, header_.text + next.start};
  }
  return {};
}

}  // namespace heapsoak
