#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/files.hpp"
#include "sites/go_code.hpp"
#include "sites/symbol_table.hpp"

struct Dwfl;

namespace heapsoak {

// Names the addresses of one program or library, from its symbols and its debug information.
class CodeNames {
 public:
  // Opens the file at once, since it may be gone when a name is needed. A file with another build id gives no
  // names. `shown_as` is where the user knows it.
  CodeNames(const fs::path& file, fs::path shown_as, std::string build_id);

  std::string file_name() const { return shown_as_.filename(); }
  // Innermost first, and never empty. The address is as in the file.
  const std::vector<NamedFrame>& at(std::uint64_t address);
  // The name of the variable that holds the address, or else "library+0x1f".
  std::string variable_at(std::uint64_t address);

 private:
  Dwfl_Module* module();
  std::string symbol_at(std::uint64_t address);
  std::vector<NamedFrame> look_up(std::uint64_t address);

  Descriptor file_;  // until the first look
  fs::path shown_as_;
  bool is_library_;  // the system's, or an interpreter
  std::string build_id_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  std::unique_ptr<GoCode> go_code_;
  std::optional<SymbolTable> symbols_;
  std::map<std::uint64_t, std::vector<NamedFrame>> known_;
};

// As "/proc/123/fd/7", by which a module's private copy is loaded.
inline bool is_descriptor_path(const fs::path& path) {
  return path.native().starts_with("/proc/") && path.parent_path().filename() == "fd";
}

}  // namespace heapsoak
