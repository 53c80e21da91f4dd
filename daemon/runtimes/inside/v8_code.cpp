#include "runtimes/inside/v8_code.hpp"

#include "runtimes/inside/agent.hpp"

namespace heapsoak::probe::inside::v8 {

std::int64_t compiled_bytes(Isolate* isolate) {
  // V8 only ever adds to its end.
  struct Statistics {
    std::int64_t machine_code, bytecode;
    std::array<std::int64_t, 14> further;
  } statistics{};
  bool (*read)(Isolate*, Statistics*) = nullptr;
  if (find(read, "_ZN2v87Isolate32GetHeapCodeAndMetadataStatisticsEPNS_18HeapCodeStatisticsE"))
    read(isolate, &statistics);
  return statistics.machine_code + statistics.bytecode;
}

}  // namespace heapsoak::probe::inside::v8
