#include "config/pattern/read_steps.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace heapsoak {
namespace {

using pattern::Pick;
using pattern::Step;
using pattern::unbounded;
using pattern::Verb;

struct VerbRule {
  const char* name;
  Verb verb;
  const char* keys;  // besides every, chance and thread
};

constexpr std::array<VerbRule, 8> verb_rules{{
    {"alloc", Verb::alloc, "times bytes pick timed"},
    {"free", Verb::free, "times bytes keep pick timed"},
    {"replace", Verb::replace, "times bytes pick timed"},
    {"fill", Verb::fill, "timed"},
    {"grow", Verb::grow, "by up_to times pick timed"},
    {"idle", Verb::idle, ""},
    {"purge", Verb::purge, "timed"},
    {"steps", Verb::group, "times timed"},
}};

constexpr const char* every_key =
    "alloc free replace fill grow idle purge steps times bytes keep pick by up_to every chance thread timed";
constexpr const char* what_a_step_is = "one of alloc, free, replace, fill, grow, idle, purge and steps";

const VerbRule& find_rule(const Value& value) {
  value.allow_only(split(every_key, ' '));
  const VerbRule* found = nullptr;
  for (const VerbRule& rule : verb_rules) {
    const auto action = value.find(rule.name);
    if (action && found != nullptr)
      action->reject(fmt::format(
          "a step does one thing, and this one has `{}` too; start a new step with '- '", found->name));
    if (action) found = &rule;
  }
  if (found == nullptr) value.reject(fmt::format("a step needs {}", what_a_step_is));
  const std::vector<std::string> keys = split(trim(fmt::format("every chance thread {}", found->keys)), ' ');
  for (const Value& entry : value.entries()) {
    if (entry.key() != found->name && std::ranges::find(keys, entry.key()) == keys.end())
      entry.reject(fmt::format("it has no meaning with `{}`, which takes {}", found->name, join(keys, ", ")));
  }
  return *found;
}

double parse_chance(std::string_view text) {
  const double chance = text.ends_with('%') ? parse_percentage(text) : parse_number(text);
  if (chance > 1)
    fail("'{}' is more than certain; write a percentage such as 5%, or a share such as 0.05", text);
  return chance;
}

std::uint32_t find_name(const Value& value, const std::vector<std::string>& names, const char* kind) {
  const auto found = std::ranges::find(names, value.text());
  if (names.empty())
    value.reject(fmt::format("unknown {0} '{1}'; the pattern has no `{0}s`", kind, value.text()));
  if (found == names.end())
    value.reject(fmt::format("unknown {} '{}'; {}", kind, value.text(), suggest(value.text(), names)));
  return static_cast<std::uint32_t>(found - names.begin());
}

void read_amount(const Value& value, Step& step) {
  const auto bytes = value.find("bytes");
  const auto keep = value.find("keep");
  const auto pick = value.find("pick");
  if (bytes) step.bytes = std::min(bytes->positive(parse_size), unbounded - 1);
  if (keep) step.keep = keep->as(parse_count);
  if ((bytes || keep) && !value.find("times")) step.times = unbounded;
  if (!pick) return;
  if (pick->text() != "all") {
    step.pick = static_cast<Pick>(pick->choice({"random", "oldest", "newest", "all"}));
    return;
  }
  if (step.verb != Verb::free) pick->reject("only `free` can pick all; give `times` instead");
  if (bytes || value.find("times"))
    pick->reject("`all` leaves no room for `times` or `bytes`; pick oldest instead");
  step.pick = Pick::oldest;
  step.times = unbounded;
}

void read_growth(const Value& value, const Value& action, PoolDraft& pool, Step& step) {
  if (pool.spec.align != 0)
    action.reject("realloc does not keep a block aligned, so a pool with `align` cannot grow");
  if (pool.spec.most_bytes != unbounded)
    action.reject("a pool whose blocks grow is bounded by `count` alone, not by `bytes`");
  const Value by = value.require("by");
  if (by.text().ends_with('%')) {
    step.grow_by_share = by.positive(parse_percentage);
  } else {
    if (by.text().ends_with('x') || (by.text().find('.') != std::string::npos && !by.text().ends_with('B')))
      by.reject("write the bytes to add, such as 4KiB, or a percentage: 100% doubles a block");
    step.grow_by_bytes = by.positive(parse_block_size);
  }
  const Value up_to = value.require("up_to");
  step.grow_up_to = up_to.as(parse_block_size);
  if (step.grow_up_to <= pool.sizes.least())
    up_to.reject(fmt::format("no block would grow, since the smallest starts at {}",
                             format_bytes(static_cast<double>(pool.sizes.least()))));
  pool.grows_up_to = std::max(pool.grows_up_to, step.grow_up_to);
}

}  // namespace

StepReader::StepReader(CompiledPattern& plan, std::vector<PoolDraft>& pools,
                       std::vector<std::string> thread_names)
    : plan_(plan), pools_(pools), thread_names_(std::move(thread_names)) {
  for (const PoolDraft& pool : pools) pool_names_.push_back(pool.value.key());
}

void StepReader::add_phase(pattern::Phase phase, const Value& steps) {
  first_scale_ = phase.scale;
  last_scale_ = phase.scale * std::pow(phase.growth, static_cast<double>(phase.times - 1));
  if (last_scale_ > 1e12 || std::min(first_scale_, last_scale_) < 1e-12 || first_scale_ > 1e12)
    steps.reject("this phase scales sizes by more than 1e12, up or down");
  idle_seconds_ = 0;
  phase.first_step = static_cast<std::uint32_t>(plan_.program.steps.size());
  add_steps(steps, {});
  phase.end_step = static_cast<std::uint32_t>(plan_.program.steps.size());
  plan_.program.phases.push_back(phase);
}

void StepReader::add_steps(const Value& list, const Surroundings& around) {
  const std::vector<Value> items = list.items();
  if (items.empty()) list.reject("the list is empty");
  for (const Value& item : items) add_step(item, around);
}

void StepReader::add_step(const Value& value, Surroundings around) {
  std::vector<Step>& steps = plan_.program.steps;
  if (steps.size() == pattern::most_steps)
    value.reject(fmt::format("the limit is {} steps a pattern", pattern::most_steps));
  Step step{.verb = Verb::purge};
  std::optional<Value> action;
  if (value.is_map() || value.is_list()) {
    const VerbRule& rule = find_rule(value);
    step.verb = rule.verb;
    action = value.find(rule.name);
    read_modifiers(value, step, around);
  } else if (value.text() != "purge") {
    value.reject(
        fmt::format("'{}' is not a step; write {}, as in `free: POOL`", value.text(), what_a_step_is));
  }
  if (step.verb == Verb::idle) {
    read_idle(*action, around, step);
    around.timed = false;
  } else if (step.verb == Verb::purge) {
    if (action && !action->boolean()) action->reject("write `purge: true`, or leave the step out");
  } else if (step.verb != Verb::group) {
    read_pool_step(value, *action, step);
  }
  const std::size_t index = steps.size();
  steps.push_back(step);
  timed_as_written_.push_back(around.timed);
  if (step.verb == Verb::group) add_steps(*action, around);
  steps[index].next = static_cast<std::uint32_t>(steps.size());
}

void StepReader::read_modifiers(const Value& value, Step& step, Surroundings& around) const {
  if (const auto times = value.find("times")) step.times = times->positive(parse_count);
  if (const auto every = value.find("every")) step.every = every->positive(parse_count);
  if (const auto chance = value.find("chance"))
    step.chance = pattern::threshold_for(chance->positive(parse_chance));
  if (const auto timed = value.find("timed")) around.timed = timed->boolean();
  if (const auto thread = value.find("thread")) {
    if (around.on_other_thread) thread->reject("a step around this one has already chosen the thread");
    step.thread_group = find_name(*thread, thread_names_, "thread");
    around.on_other_thread = true;
  }
  // The most that it can run in one call.
  around.times = std::ceil(around.times / static_cast<double>(step.every)) * static_cast<double>(step.times);
}

void StepReader::read_idle(const Value& action, const Surroundings& around, Step& step) {
  step.idle = action.positive(parse_duration);
  idle_seconds_ += to_seconds(step.idle) * around.times;
  if (idle_seconds_ <= plan_.longest_idle_seconds) return;
  plan_.longest_idle_seconds = idle_seconds_;
  plan_.longest_idle_where = action.where();
}

void StepReader::read_pool_step(const Value& value, const Value& action, Step& step) {
  step.pool = find_name(action, pool_names_, "pool");
  PoolDraft& pool = pools_[step.pool];
  read_amount(value, step);
  if (step.verb == Verb::grow) read_growth(value, action, pool, step);
  if (step.verb != Verb::free) pool.note_allocation(first_scale_, last_scale_);
  pool.gets_blocks |= step.verb != Verb::free && step.verb != Verb::grow;
  if (step.bytes != unbounded && pool.sizes.most() == 0)
    value.require("bytes").reject("the pool's blocks are empty, so they never add up to it");
  pool.spec.keeps_order |= step.pick != Pick::random;
  pool.spec.keeps_sizes |= step.verb == Verb::grow || (step.verb == Verb::free && step.bytes != unbounded);
}

void StepReader::settle_timing() {
  const bool some_are_chosen = std::ranges::find(timed_as_written_, true) != timed_as_written_.end();
  for (std::size_t index = 0; index < timed_as_written_.size(); ++index)
    plan_.program.steps[index].timed = timed_as_written_[index].value_or(!some_are_chosen);
}

}  // namespace heapsoak
