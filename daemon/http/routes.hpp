#pragma once

#include "http/server.hpp"
#include "supervisor/soak.hpp"

namespace heapsoak {

HttpResponse respond(std::string_view path, Soak& soak);

}  // namespace heapsoak
