#include "worker/runtime/private_copy.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string_view>

#include "base/units.hpp"

namespace heapsoak::worker {
namespace {

constexpr int seals = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW;

bool is_sealed(const Descriptor& file) {
  const int found = ::fcntl(file.get(), F_GET_SEALS);
  return found >= 0 && (found & seals) == seals;
}

Descriptor sealed_copy_of(const Descriptor& source) {
  Descriptor copy(::memfd_create("heapsoak-module", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!copy) return {};
  ssize_t moved = 1;
  while (moved > 0) moved = ::sendfile(copy.get(), source.get(), nullptr, gib);
  if (moved < 0 || ::fcntl(copy.get(), F_ADD_SEALS, seals) != 0) return {};
  return copy;
}

// In its library path, or in a name that it gives to dlopen.
bool names_its_folder(const Descriptor& file) {
  constexpr std::string_view plain = "$ORIGIN";
  constexpr std::string_view braced = "${ORIGIN}";
  std::array<char, 4096> buffer{};
  // The pieces overlap, so that no name is cut in two.
  for (off_t at = 0;; at += static_cast<off_t>(buffer.size() - braced.size())) {
    const ssize_t got = ::pread(file.get(), buffer.data(), buffer.size(), at);
    if (got <= 0) return false;
    const std::string_view piece(buffer.data(), static_cast<std::size_t>(got));
    if (piece.find(plain) != piece.npos || piece.find(braced) != piece.npos) return true;
  }
}

}  // namespace

bool PrivateCopy::make(const char* source, const PrivateCopy* loaded, Problem& problem) {
  Descriptor original(::open(source, O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!original || ::fstat(original.get(), &status) != 0)
    return problem.set("cannot read the module: %s", std::strerror(errno));
  source_ = {status.st_dev, status.st_ino};
  const bool sealed = is_sealed(original);
  if (!sealed && names_its_folder(original)) {
    in_place_ = source;
    return loaded == nullptr || loaded->in_place_ == nullptr ||
           problem.set("a module that uses %s is loaded in place, and cannot be loaded again", "$ORIGIN");
  }
  const bool may_share = sealed && (loaded == nullptr || !has_source_of(*loaded));
  file_ = may_share ? std::move(original) : sealed_copy_of(original);
  if (!file_) return problem.set("cannot copy the module: %s", std::strerror(errno));
  // Through /proc/self, a load would take 5% longer.
  std::snprintf(name_.data(), name_.size(), "/proc/%d/fd/%d", ::getpid(), file_.get());
  return true;
}

}  // namespace heapsoak::worker
