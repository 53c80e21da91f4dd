#include "config/masking.hpp"
#include "config/read_plan.hpp"
#include "fuzz/target.hpp"

void heapsoak::fuzz::try_input(const std::string& bytes) {
  accepts([&] { masked(parse_config(bytes, "soak.yaml")); });
}
