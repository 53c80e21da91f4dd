#pragma once

#include <nlohmann/json_fwd.hpp>

namespace heapsoak {

// Tells the Node host where each member of the structs of base/protocol.hpp lies.
const nlohmann::json& wasm_layout();

}  // namespace heapsoak
