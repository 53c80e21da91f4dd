// A module's step is an input, whose parts are stretches of its bytes.
#include <fmt/format.h>

#include <numeric>

#include "base/error.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "experiments/isolate/workbench.hpp"
#include "supervisor/prepare/inputs.hpp"

namespace heapsoak::isolate {
namespace {

constexpr std::size_t most_parts_of_input = 4096;

constexpr std::string_view python_that_calls = R"py(

class Host(ctypes.Structure):
    _fields_ = [('size', c_size_t), ('seed', c_uint64), ('thread_index', c_uint32), ('thread_count', c_uint32),
                ('params', ctypes.POINTER(c_char_p)), ('param_count', c_size_t),
                ('arena_alloc', ctypes.CFUNCTYPE(c_void_p, c_void_p, c_size_t, c_size_t)),
                ('arena_reset', ctypes.CFUNCTYPE(None, c_void_p)), ('arena_size', c_size_t)]


def take_from_arena(_, size, alignment):
    arena.append(ctypes.create_string_buffer(size + alignment))
    return -(-ctypes.addressof(arena[-1]) // alignment) * alignment


def resident_kib():
    with open('/proc/self/status') as status:
        return next(int(line.split()[1]) for line in status if line.startswith('VmRSS'))


arena, state, types = [], c_void_p(), dict(Host._fields_)
host = Host(ctypes.sizeof(Host), seed, 0, 1, (c_char_p * len(params))(*params), len(params) // 2,
            types['arena_alloc'](take_from_arena), types['arena_reset'](lambda _: arena.clear()), arena_size)
if hasattr(module, 'heapsoak_init') and module.heapsoak_init(ctypes.byref(host), ctypes.byref(state)):
    sys.exit('heapsoak_init has refused')
if hasattr(module, 'LLVMFuzzerInitialize'):
    module.LLVMFuzzerInitialize(ctypes.pointer(ctypes.c_int(1)), ctypes.pointer(ctypes.pointer((c_char_p * 2)(b'module'))))
is_fuzz_target, before = not hasattr(module, 'heapsoak_call'), resident_kib()
for _ in range(int(sys.argv[2]) if len(sys.argv) > 2 else 10000):
    for text in inputs:
        data = text.encode('latin-1'), c_size_t(len(text))
        module.LLVMFuzzerTestOneInput(*data) if is_fuzz_target else module.heapsoak_call(state, *data)
print(f'The resident size has gained {resident_kib() - before} KiB.')
)py";

std::size_t bytes_of_part(std::size_t size) { return size / most_parts_of_input + 1; }

Figure entries_in(const std::string& folder) {
  std::error_code gone;
  const fs::directory_iterator entries(folder, gone);
  return gone ? Figure() : Figure(std::distance(entries, {}));
}

class InputsBench : public Workbench {
 public:
  InputsBench(const CellOrder& order, experiments::Runner& runner)
      : Workbench(order, runner), files_(order_inputs(order.workload, order.launcher.plan.seed)) {
    material_ = material_of_single_items(files_.size());
    material_.optional_parts = [this](std::size_t item) {
      const std::size_t size = content_of({item}).size();
      std::vector<std::size_t> parts((size + bytes_of_part(size) - 1) / bytes_of_part(size));
      std::iota(parts.begin(), parts.end(), 0);
      return parts;
    };
    const auto calls = static_cast<double>(files_.size());
    if (followed_.bytes_rate) material_.expected_bytes = *followed_.bytes_rate * calls;
    if (followed_.count_rate) material_.expected_count = *followed_.count_rate * calls;
  }

  // A worker gets its inputs as it starts.
  void begin(const Script& script) override {
    restart();
    Workbench::begin(script);
  }

  std::string name_of_step(std::size_t step) const override { return printable(files_[step].string()); }

  void describe(const Script& script, Cause& cause) const override {
    for (const Move& move : script.scenes.front()) {
      cause.steps.push_back(name_of_step(move.item));
      cause.input_bytes += std::ssize(content_of({move.item}));
      cause.shrunk_input_bytes += std::ssize(content_of(move));
    }
  }

  traffic::Reproducer reproducer_of(const Script& script, const std::string& summary) const override {
    const WorkloadPlan& workload = order_.workload;
    traffic::Reproducer reproducer;
    std::vector<std::string> params;
    for (const auto& [name, value] : workload.params) {
      params.push_back(traffic::python_literal(name) + ".encode('latin-1')");
      const bool is_secret = names_secret(name) || mask_secrets(value) != value;
      const std::string variable = fmt::format("SECRET_{}", reproducer.credentials.size() + 1);
      if (is_secret) reproducer.credentials[variable] = value;
      params.push_back(is_secret ? fmt::format("os.environb[b'{}']", variable)
                                 : traffic::python_literal(value) + ".encode('latin-1')");
    }
    std::string inputs;
    for (const Move& move : script.scenes.front())
      inputs += fmt::format("    {},\n", traffic::python_literal(content_of(move)));
    reproducer.text = fmt::format(
        "#!/usr/bin/env python3\n# {}\n# Usage: THIS [MODULE [REPEATS]]\nimport ctypes\nimport os\nimport sys\n"
        "from ctypes import c_char_p, c_size_t, c_uint32, c_uint64, c_void_p\n\ninputs = [\n{}]\nparams = [{}]\n"
        "seed, arena_size = {}, {}\nmodule = ctypes.CDLL(os.path.abspath(sys.argv[1] if len(sys.argv) > 1 else os.fsdecode(b{})))\n{}",
        join(split(summary, '\n'), "\n# "), inputs, join(params, ", "), order_.launcher.plan.seed,
        workload.arena_bytes, traffic::python_literal(workload.as_kind<ModulePlan>()->file.string(), "    b"),
        python_that_calls);
    return reproducer;
  }

  WorkloadPlan workload_of(const Written& reproducer, double repeats_per_second) override {
    WorkloadPlan workload = order_.workload;
    workload.input_files = files_of(reproducer.script);
    workload.rate = repeats_per_second * static_cast<double>(reproducer.script.moves());
    workload.input_count = workload.input_files.size();
    return workload;
  }

 private:
  std::string content_of(const Move& move) const {
    const std::string whole = read_file(files_[move.item], gib);
    const std::size_t stride = bytes_of_part(whole.size());
    std::string kept;
    for (std::size_t part = 0; part * stride < whole.size(); ++part) {
      if (!move.dropped.contains(part)) kept.append(whole, part * stride, stride);
    }
    return kept;
  }

  // Those that are shrunk are in memory, until the next call.
  std::vector<fs::path> files_of(const Script& script) {
    shrunk_files_.clear();
    std::vector<fs::path> files;
    for (const Scene& scene : script.scenes) {
      for (const Move& move : scene) {
        files.push_back(files_[move.item]);
        if (move.dropped.empty()) continue;
        const int file = shrunk_files_.emplace_back(make_memory_file("heapsoak-input")).get();
        if (!write_all(file, content_of(move))) fail_errno("cannot hold an input in memory");
        files.back() = fmt::format("/proc/self/fd/{}", file);
      }
    }
    return files;
  }

  Launch launch_for(const Script& script) override {
    packed_ = pack_in_order(files_of(script), order_.workload);
    LaunchOrder launch =
        runner_.prepared(order_.workload).order_for(twin_allocator(order_.workload), Role::twin);
    launch.inputs = packed_.get();
    calls_ = 0;
    return runner_.launcher().launch(launch);
  }

  std::optional<Gain> perform(std::int64_t repeats) override {
    calls_ += repeats * static_cast<std::int64_t>(script_.moves());
    Timer deadline(runner_.loop());
    deadline.after(from_seconds(seconds_left()), [this] { process_->worker().halt(); });
    const std::optional<protocol::TurnDone> done = process_->take_turn({.until_call = calls_});
    return done && done->reading.calls() >= calls_ ? std::optional(Gain{}) : std::nullopt;
  }

  std::optional<Sample> read() override {
    const std::optional<protocol::TurnDone> done =
        process_->take_turn({.until_call = calls_, .full_sample_at_end = 1});
    if (!done) return std::nullopt;
    Sample sample = done->reading;
    const std::string folder = fmt::format("/proc/{}/", process_->worker().pid());
    sample.descriptors = entries_in(folder + "fd");
    sample.threads = entries_in(folder + "task");
    if (followed_.resource == Part::mappings)
      sample.mappings = std::ranges::count(try_read_file(folder + "maps").value_or(""), '\n');
    return sample;
  }

  std::vector<fs::path> files_;  // in the order of the soak
  std::vector<Descriptor> shrunk_files_;
  Descriptor packed_;
  std::int64_t calls_ = 0;
};

}  // namespace

std::unique_ptr<Workbench> workbench_of_module(const CellOrder& order, experiments::Runner& runner,
                                               Isolation& isolation) {
  isolation.step_kind = StepKind::input;
  if (order.workload.is_countable()) return std::make_unique<InputsBench>(order, runner);
  isolation.notes.emplace_back(
      "Its allocations cannot be counted, so no short experiment could show its growth.");
  return nullptr;
}

}  // namespace heapsoak::isolate
