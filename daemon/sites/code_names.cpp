#include "sites/code_names.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>

#include <algorithm>
#include <array>
#include <regex>
#include "base/paths.hpp"
#include "base/text.hpp"
#include "sites/demangle.hpp"

namespace heapsoak {
namespace {

std::string function_name(Dwarf_Die& function) {
  for (const unsigned kind : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    Dwarf_Attribute attribute;
    if (const char* name = dwarf_formstring(dwarf_attr_integrate(&function, kind, &attribute)))
      return readable_symbol(name);
  }
  return "?";
}

struct Place {
  const char* file = nullptr;
  int line = 0;
};

bool is_of_rusts_library(std::string_view file) {
  return std::ranges::any_of(std::array{"library/alloc/src/", "library/core/src/", "library/std/src/"},
                             [&](const char* folder) { return file.find(folder) != std::string_view::npos; });
}

// Without debug information, only their names tell. A C++ program may have a namespace `core` or `alloc` of
// its own.
bool is_named_as_plumbing(std::string_view function) {
  if (function.find(" as core::alloc::global::GlobalAlloc>") != std::string_view::npos) return true;
  // Rust's "<u8 as Trait>::method" goes by the trait, and "<crate::Type as Trait>::method" by the type.
  const std::size_t as = function.find(" as ");
  if (function.starts_with('<')) function.remove_prefix(as < function.find("::") ? as + 4 : 1);
  return std::ranges::any_of(std::array{"std::",           "__gnu_cxx::",
                                        "operator new",    "hashbrown::",
                                        "__rust",          "__rdl_",
                                        "_cgo_",           "alloc::alloc::",
                                        "alloc::boxed::",  "alloc::collections::",
                                        "alloc::fmt::",    "alloc::raw_vec::",
                                        "alloc::rc::",     "alloc::slice::",
                                        "alloc::string::", "alloc::sync::",
                                        "alloc::vec::",    "core::fmt::",
                                        "core::iter::",    "core::ops::"},
                             [&](const char* start) { return function.starts_with(start); });
}

// The folder of a crate that cargo or Debian has fetched, as "serde-1.0.1", or else nothing.
std::string crate_of(const fs::path& file) {
  const std::vector<fs::path> parts(file.begin(), file.end());
  const auto registry = std::ranges::find(parts, "registry");
  if (file.extension() != ".rs" || parts.end() - registry < 4) return "";
  return registry[registry[1] == "src" ? 3 : 1];
}

// One that was built from source, as pyenv and rbenv do, has lines of its own, which are not the user's. It
// goes by its name, since a program that has one linked in has the same symbols.
bool is_interpreter(const std::string& file_name) {
  static const std::regex names(
      R"((lib)?(python|ruby|node|perl|php|php-fpm|jvm)([-0-9.]+[dmt]*)?(\.so[0-9.]*)?)");
  return std::regex_match(file_name, names);
}

// `library` is empty unless the code is in one of the system's, or in an interpreter.
NamedFrame frame_of(const std::string& function, Place place, const std::string& otherwise,
                    std::string library) {
  const bool has_line = place.file != nullptr && place.line > 0;
  if (has_line && library.empty()) library = crate_of(place.file);
  const std::string where =
      has_line ? fmt::format("{}:{}", (library / fs::path(place.file).filename()).string(), place.line)
               : otherwise;
  const bool is_plumbing =
      is_named_as_plumbing(function) || (has_line && is_of_rusts_library(place.file)) ||
      (has_line && std::string_view(place.file).find("/include/c++/") != std::string::npos);
  return {printable(function.empty() ? where : fmt::format("{} ({})", function, where)), is_plumbing,
          function == "main"};
}

// clang writes no table of address ranges, without which libdw finds no unit, or the wrong one.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr && dwarf_haspc(unit, address - bias) > 0) return unit;
  for (unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    if (dwarf_haspc(unit, address - bias) > 0) break;
  }
  return unit;
}

// The function that holds an address, and then those inlined in it. A lambda's code lies outside the function
// that it is declared in, so that is searched too.
bool find_functions(Dwarf_Die& scope, Dwarf_Addr address, std::vector<Dwarf_Die>& found) {
  Dwarf_Die child;
  for (int status = dwarf_child(&scope, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if (is_function && dwarf_haspc(&child, address) > 0) {
      found.push_back(child);
      find_functions(child, address, found);
      return true;
    }
    if (tag != DW_TAG_inlined_subroutine && find_functions(child, address, found)) return true;
  }
  return false;
}

Place caller_of(Dwarf_Die& inlined, Dwarf_Die& unit) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_file, &attribute), &file) != 0 ||
      dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_line, &attribute), &line) != 0 ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return {};
  }
  return {dwarf_filesrc(files, file, nullptr, nullptr), static_cast<int>(line)};
}

// libdw would otherwise ask the servers in DEBUGINFOD_URLS, and wait for them.
int find_local_debug_file(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base,
                          const char* file, const char* link, GElf_Word checksum, char** found) {
  constexpr const char* variable = "DEBUGINFOD_URLS";
  const char* value = std::getenv(variable);
  const std::string servers = value != nullptr ? value : "";
  ::unsetenv(variable);
  const int descriptor = dwfl_standard_find_debuginfo(module, data, name, base, file, link, checksum, found);
  if (!servers.empty()) ::setenv(variable, servers.c_str(), 1);
  return descriptor;
}

}  // namespace

CodeNames::CodeNames(const fs::path& file, fs::path shown_as, std::string build_id)
    : file_(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
      shown_as_(std::move(shown_as)),
      is_library_(is_system_library(shown_as_) || is_interpreter(file_name())),
      build_id_(std::move(build_id)),
      session_(nullptr, dwfl_end) {}

Dwfl_Module* CodeNames::module() {
  static const Dwfl_Callbacks callbacks{.find_elf = dwfl_build_id_find_elf,
                                        .find_debuginfo = find_local_debug_file,
                                        .section_address = dwfl_offline_section_address};
  Descriptor file = std::move(file_);
  if (!file) return module_;
  go_code_ = GoCode::open(fmt::format("/proc/self/fd/{}", file.get()));
  session_.reset(dwfl_begin(&callbacks));
  Dwfl_Module* found = dwfl_report_elf(session_.get(), "", shown_as_.c_str(), file.get(), 0, true);
  if (found == nullptr) return nullptr;
  file.release();
  dwfl_report_end(session_.get(), nullptr, nullptr);
  const unsigned char* id = nullptr;
  GElf_Addr ignored = 0;
  const int size = std::max(0, dwfl_module_build_id(found, &id, &ignored));
  if (std::string_view(reinterpret_cast<const char*>(id), size).starts_with(build_id_)) module_ = found;
  return module_;
}

std::string CodeNames::symbol_at(std::uint64_t address) {
  if (module() == nullptr) return "";
  if (!symbols_) symbols_.emplace(module_);
  return symbols_->readable_name_at(address);
}

std::vector<NamedFrame> CodeNames::look_up(std::uint64_t address) {
  const std::string offset = fmt::format("{}+{:#x}", file_name(), address);
  if (module() == nullptr) return {frame_of("", {}, offset, "")};
  if (const std::optional<NamedFrame> frame = go_code_ ? go_code_->frame_at(address) : std::nullopt)
    return {*frame};
  const std::string library = is_library_ ? file_name() : "";
  Dwarf_Addr bias = 0;
  Place place;
  std::vector<Dwarf_Die> functions;
  Dwarf_Die* unit = unit_at(module_, address, bias);
  if (unit != nullptr) {
    if (Dwarf_Line* line = dwarf_getsrc_die(unit, address - bias)) {
      place.file = dwarf_linesrc(line, nullptr, nullptr);
      dwarf_lineno(line, &place.line);
    }
    find_functions(*unit, address - bias, functions);
  }
  std::vector<NamedFrame> frames;
  for (; functions.size() > 1; functions.pop_back()) {
    frames.push_back(frame_of(function_name(functions.back()), place, offset, library));
    place = caller_of(functions.back(), *unit);
  }
  // Only the symbol has the class and the namespace of a function that is not exported.
  const std::string symbol = symbol_at(address);
  const bool prefers_symbol = functions.empty() || symbol.find("::") != std::string::npos;
  frames.push_back(
      frame_of(prefers_symbol ? symbol : function_name(functions.back()), place, offset, library));
  // In a stripped Go program, this is most likely the C that cgo has written.
  if (go_code_ && functions.empty() && symbol.empty()) frames.back().is_plumbing = true;
  return frames;
}

std::string CodeNames::variable_at(std::uint64_t address) {
  const std::string symbol = symbol_at(address);
  // A compiler numbers the static variables of C's functions.
  return printable(symbol.empty() ? fmt::format("{}+{:#x}", file_name(), address)
                                  : symbol.substr(0, symbol.find('.')));
}

const std::vector<NamedFrame>& CodeNames::at(std::uint64_t address) {
  const auto [entry, is_new] = known_.try_emplace(address);
  if (is_new) entry->second = look_up(address);
  return entry->second;
}

}  // namespace heapsoak
