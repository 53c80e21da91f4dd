// The same calls through Lua, and through the Wasm host.
#include <lua.hpp>

#include "bench/runtime/tables.hpp"
#include "support/soak.hpp"

namespace heapsoak::worker::bench {
namespace {

class Lua {
 public:
  Lua() : state_(luaL_newstate(), lua_close) {
    luaL_openlibs(state_.get());
    check(luaL_dofile(state_.get(), (test::source_dir() / "tests/bench/runtime/modules/small.lua").c_str()));
  }

  void call(const char* function, std::span<const std::uint8_t> input) {
    lua_getglobal(state_.get(), function);
    lua_pushlstring(state_.get(), reinterpret_cast<const char*>(input.data()), input.size());
    check(lua_pcall(state_.get(), 1, 1, 0));
    lua_pop(state_.get(), 1);
  }

 private:
  void check(int status) const {
    if (status != LUA_OK) fail("Lua: {}", lua_tostring(state_.get(), -1));
  }

  std::unique_ptr<lua_State, void (*)(lua_State*)> state_;
};

// Wasm runs in a process of its own, so heapsoak times it, beside the native module.
test::SoakOutcome soak_both_builds(const std::string& name) {
  const test::Sandbox folder;
  std::string config = "workloads:\n";
  for (const std::size_t size : input_sizes) {
    folder.write(std::to_string(size), {reinterpret_cast<const char*>(input_of(size).data()), size});
    config += fmt::format(
        "  - {{name: wasm-{0}, wasm: '{1}', inputs: '{0}'}}\n  - {{name: native-{0}, module: '{2}', inputs: "
        "'{0}'}}\n",
        size, small_module(name, ".wasm"), small_module(name));
  }
  return test::soak_in(folder, config, "--checks budget --calls 20000 --allocators glibc,default");
}

}  // namespace

bool other_runtimes() {
  constexpr int fewer_rounds = 5;
  Lua lua;
  for (const std::string name : small_modules) {
    Hosted hosted(small_module(name));
    const Raw raw(small_module(name).c_str());
    Table table(name + ", a call", format_seconds);
    for (int round = 0; round < fewer_rounds; ++round) {
      const test::SoakOutcome run = soak_both_builds(name);
      for (const std::size_t size : input_sizes) {
        const std::span<const std::uint8_t> input = input_of(size);
        const auto add = [&](const char* way, double seconds) {
          table.add(fmt::format("{} B, {}", size, way), seconds);
        };
        const auto timed = [&](const char* kind, const char* allocator) -> double {
          return run.cell(fmt::format("{}-{}", kind, size), allocator).at("latency_seconds").at("mean");
        };
        add("direct", time_each(20'000, [&] { raw(input); }));
        add("hosted", time_each(20'000, [&] { call(hosted.registry.caller(0), hosted.slot, input); }));
        add("Lua", time_each(1000, [&] { lua.call(name.c_str(), input); }));
        add("timed in a worker", timed("native", "glibc"));
        add("timed in the Wasm host", timed("wasm", "default"));
      }
    }
    table.print();
  }
  return true;
}

}  // namespace heapsoak::worker::bench
