#include "config/read_plan.hpp"
#include "fuzz/target.hpp"

void heapsoak::fuzz::try_input(const std::string& bytes) {
  accepts([&] { parse_config(bytes, "soak.yaml"); });
}
