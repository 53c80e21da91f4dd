#pragma once

#include <cstdint>

// Leads a library's functions elsewhere without exporting their names, which programs take as proof that the
// library is there.
namespace heapsoak::probe {

// Gives the address that is to stand for a function, or 0 to leave it.
using ChooseDetour = std::uintptr_t (*)(const char* name, std::uintptr_t function);

// For the library that holds `inside`. It changes the library's table of symbols, which serves every later
// search, and the references that others have bound already, except for the library that holds `spared`.
void add_detours(const void* inside, const void* spared, ChooseDetour choose);

// The first library with `part` in its name that the program or library which holds `inside` links, or null.
const char* library_needed_by(const void* inside, const char* part);

}  // namespace heapsoak::probe
