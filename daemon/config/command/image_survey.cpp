#include "config/command/image_survey.hpp"

#include <unistd.h>
#include <nlohmann/json.hpp>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/namespaces.hpp"
#include "base/text.hpp"
#include "config/files/container_engine.hpp"
#include "config/files/elf_file.hpp"
#include "container/preloading.hpp"

namespace heapsoak {
namespace {

constexpr Duration longest_pull = std::chrono::hours(1);
constexpr Duration longest_start_of_container = std::chrono::minutes(10);

nlohmann::json describe_image(const ContainerEngine& engine, const std::string& name) {
  const container::Words inspect{"image", "inspect", name};
  ContainerEngine::Answer answer = engine.ask(inspect);
  if (!answer.succeeded) {
    log::info(fmt::format("{} does not have the image {} yet.", engine.name(), printable(name)));
    const std::string made(trim(engine.run({"create", name, "true"}, longest_pull)));
    engine.ask({"rm", "--volumes", made});
    answer.output = engine.run(inspect);
  }
  return nlohmann::json::parse(answer.output).at(0);
}

template <typename Wanted>
Wanted setting_of_image(const nlohmann::json& image, const char* key) {
  const nlohmann::json value = image.at("Config").value(key, nlohmann::json());
  return value.is_null() ? Wanted() : value.get<Wanted>();
}

// As with `docker run`, a command takes the place of the image's own, after its entry point.
void complete_words(CommandPlan& program, const nlohmann::json& image) {
  const auto entry = setting_of_image<container::Words>(image, "Entrypoint");
  container::Words& words = program.words;
  const bool repeats_entry = !entry.empty() && !words.empty() &&
                             fs::path(entry.front()).filename() == fs::path(words.front()).filename();
  if (repeats_entry) words.front() = entry.front();
  if (words.empty()) words = setting_of_image<container::Words>(image, "Cmd");
  if (!repeats_entry) words.insert(words.begin(), entry.begin(), entry.end());
  if (words.empty()) fail("it has no command of its own, so give one");
}

// Gives its working folder.
fs::path take_settings_of_image(CommandPlan& program) try {
  Image& image = *program.image;
  const nlohmann::json described = describe_image(ContainerEngine::find(), image.name);
  image.id = described.at("Id");
  for (const std::string& line : setting_of_image<container::Words>(described, "Env"))
    image.env[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  for (const auto& exposed : setting_of_image<nlohmann::json::object_t>(described, "ExposedPorts")) {
    const int port = std::atoi(exposed.first.c_str());
    if (!exposed.first.ends_with("/udp") && (image.exposed_port == 0 || port < image.exposed_port))
      image.exposed_port = port;
  }
  const auto signal = setting_of_image<std::string>(described, "StopSignal");
  if (!signal.empty() && !program.has_chosen_signal) program.stop.signal = parse_stop_signal(signal);
  complete_words(program, described);
  return fs::path("/") / setting_of_image<std::string>(described, "WorkingDir");
} catch (const nlohmann::json::exception& error) {
  fail("the engine describes it in an unknown way ({})", error.what());
}

FileInRoot program_in(const container::Container& box, const CommandPlan& program, const fs::path& folder) {
  const std::string& word = program.words.front();
  container::Variables variables = program.env;
  variables.insert(program.image->env.begin(), program.image->env.end());
  variables.emplace("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
  const bool is_path = word.find('/') != std::string::npos;
  for (const std::string& place : is_path ? container::Words{""} : split(variables["PATH"], ':')) {
    FileInRoot file(box.root(), folder / place / word);
    if (std::error_code missing; file && fs::is_regular_file(file.path(), missing)) return file;
  }
  fail("it has no program '{}'{}", printable(mask_unclear(word)), is_path ? "" : " on its PATH");
}

bool links_musl(const fs::path& file) {
  const ElfFile elf(file);
  return std::ranges::any_of(elf.dynamic, [&](const GElf_Dyn& entry) {
    const std::string_view library = entry.d_tag == DT_NEEDED ? elf.text_of(entry) : "";
    return library == "libc.so" || library.starts_with("libc.musl");
  });
}

std::string why_probe_cannot_load(const container::Container& box) {
  if (container::failure_to_load(box, {})) return "its image has no glibc that is recent enough";
  const std::optional<std::string> failure =
      container::failure_to_load(box, {{"LD_PRELOAD", container::own_folder / "libheapsoak-count.so"}});
  return failure ? fmt::format("the glibc of its image cannot load the probe ({})", *failure) : "";
}

bool starts_readable(std::optional<container::Container>& box, const Image& image,
                     const fs::path& private_folder) {
  box.emplace(ContainerEngine::find().command({}), image.id, image.user, private_folder,
              std::vector<container::Mount>());
  for (const Duration deadline = monotonic_now() + longest_start_of_container; !box->is_up(50);) {
    if (monotonic_now() > deadline) fail("its container did not start");
  }
  return !try_read_file(fmt::format("/proc/{}/maps", box->keeper())).value_or("").empty();
}

void about_image(const CommandPlan& program, const std::function<void()>& work) try {
  work();
} catch (const Error& error) {
  fail("{}: the image {}: {}", program.where, printable(program.image->name), error.what());
}

}  // namespace

void read_image(CommandPlan& program) {
  about_image(program, [&] { take_settings_of_image(program); });
}

void survey_image(CommandPlan& program, const fs::path& private_folder,
                  const std::function<void(const fs::path&)>& look_at) {
  std::optional<FileInRoot> file;
  std::optional<container::Container> box;
  about_image(program, [&] {
    const fs::path folder = take_settings_of_image(program);
    // Without its memory map, a runtime's garbage would pass for growth.
    if (!starts_readable(box, *program.image, private_folder)) {
      program.image->user = fmt::format("{}:{}", ::getuid(), ::getgid());
      if (!starts_readable(box, *program.image, private_folder))
        fail("heapsoak may not read the processes of its container; run it as root");
    }
    if (placeholders_in(program.words.front()).empty()) file = program_in(*box, program, folder);
    program.image->cannot_load_because =
        file && links_musl(file->path()) ? "its C library is musl" : why_probe_cannot_load(*box);
  });
  if (file && !program.is_judged_from_outside()) look_at(file->path());
}

}  // namespace heapsoak
