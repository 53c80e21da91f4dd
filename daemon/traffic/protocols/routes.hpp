#pragma once

#include "traffic/protocol.hpp"

namespace heapsoak::traffic {

// As "GET /orders/{id}". A segment is an id by its look, or by being one of many that are seldom seen twice.
std::vector<std::string> name_routes(std::span<const std::vector<Part>* const> requests);

}  // namespace heapsoak::traffic
