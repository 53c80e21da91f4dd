#pragma once

#include "config/kinds/command.hpp"

namespace heapsoak {

// Asks the engine about a program's image, which that pulls if it would for a run. The program's words then
// begin with the image's entry point. Throws an Error if there is no such image.
void read_image(CommandPlan& program);

// The same, and then starts a container once, to see whether it has the program and can load the probe.
// `look_at` is given a path that opens the program's file.
void survey_image(CommandPlan& program, const fs::path& private_folder,
                  const std::function<void(const fs::path&)>& look_at);

}  // namespace heapsoak
