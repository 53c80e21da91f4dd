#pragma once

#include <string>
#include <vector>

namespace heapsoak {

// A frame is "function (place)" or a place alone. A place is "file:line", "program+0x1f" or, in a library of
// the system or a Rust crate, "library/file:line". Stacks begin with the innermost.

// The innermost of the user's own code, or else of a package's. A wrapper of malloc, a language runtime and
// the C library are taken only if there is nothing else.
const std::string& first_own_frame(const std::vector<std::string>& frames);

struct FoldedFrame {
  std::string text;        // a frame or, for several, their library or file
  std::size_t frames = 1;  // that it stands for
};

// Of a long run of frames in one library or file, only the first and the last stay, so that the callers
// beyond it come within `most` lines.
std::vector<FoldedFrame> fold_frames(const std::vector<std::string>& frames, std::size_t most);

// Where its place begins: at the parenthesis, or at 0.
std::size_t start_of_place(std::string_view frame);

// Empty if it has no name.
std::string_view function_of(std::string_view frame);

// Those of the frames from `first_own_frame` outwards that have a name, and are of no runtime or system
// library.
std::vector<std::string> own_functions(const std::vector<std::string>& frames);

// True if all are of a language runtime or of the system, so that none says where to look.
bool is_all_machinery(const std::vector<std::string>& frames);

}  // namespace heapsoak
