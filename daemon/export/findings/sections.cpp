#include "export/findings/sections.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "analysis/frames.hpp"
#include "base/text.hpp"
#include "config/shell_words.hpp"
#include "export/findings/next_steps.hpp"
#include "export/findings/problems.hpp"
#include "export/findings/sentences.hpp"
#include "export/wording.hpp"

namespace heapsoak::doc {
namespace {

constexpr std::size_t most_printed_sites = 3;

std::string site_growth(const Site& site) {
  const auto amount = [&](std::int64_t figure) { return wording::site_amount(site.kind, figure); };
  // Earlier releases stored no error.
  const bool is_rough = site.kind == SiteKind::heap && !site.growth_error;
  return fmt::format(
      "grew by {}{}{}, to {}", is_rough ? "about " : "", amount(site.growth_bytes),
      site.growth_error.value_or(0) > 0 ? fmt::format(" (±{})", amount(*site.growth_error)) : "",
      amount(site.live_bytes));
}

std::string site_count(const CountSite& site, bool of_live_blocks) {
  const double blocks = site.change_per_call.value_or(0);
  const double size = site.bytes_change_per_call.value_or(0);
  const auto differ = [](double change, const std::string& amount) {
    return fmt::format("{} {}", amount, change > 0 ? "more" : "fewer");
  };
  std::vector<std::string> changes;
  if (blocks != 0) changes.push_back(differ(blocks, format_number(std::abs(blocks))));
  // More blocks are more bytes, which needs no saying.
  if (size != 0 && blocks * size <= 0) changes.push_back(differ(size, format_bytes(std::abs(size))));
  const std::string trend =
      changes.empty() ? "as in the baseline" : join(changes, " and ") + " than in the baseline";
  return fmt::format("{} a call: {}, of {} in all{}", of_live_blocks ? "blocks left live" : "allocations",
                     format_number(site.allocations_per_call), format_bytes(site.bytes_per_call),
                     site.change_per_call ? ", " + trend : "");
}

void add_line_to_accept(const Finding& finding, const CellResult& cell, Blocks& blocks) {
  if (!finding.sites || finding.sites->empty() || finding.is_advisory ||
      finding.kind == FindingKind::memory_limit)
    return;
  const std::string& frame = first_own_frame(finding.sites->front().frames);
  if (frame.starts_with('(')) return;
  std::vector<std::string> entries = cell.record.workload.known_sites;
  entries.push_back(entry_for(frame));
  const bool has_config = !cell.record.run.plan->config_file.empty();
  blocks.emplace_back(Verbatim{
      fmt::format("To accept this site, {}", has_config ? "give the workload" : "add"),
      has_config ? "known_sites: " +
                       nlohmann::json(entries).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)
                 : join_shell_words({"--known-site", entries.back()}),
      true});
}

void add_sites(const Finding& finding, Blocks& blocks) {
  const auto add = [&](std::size_t rank, const std::string& summary, const std::vector<std::string>& frames,
                       bool is_printed) {
    blocks.emplace_back(Stack{fmt::format("{}. {}.", rank, summary), frames, rank == 1 && frames.size() <= 8},
                        is_printed && rank <= most_printed_sites ? everywhere : files);
  };
  std::size_t rank = 0;
  if (finding.count_sites && !finding.count_sites->empty()) {
    const bool is_live = finding.is_about_live_blocks();
    blocks.emplace_back(Sentence{fmt::format("Where {}, from an untimed rerun:",
                                             is_live ? "calls leave blocks live" : "a call allocates"),
                                 true});
    for (const CountSite& site : *finding.count_sites)
      add(++rank, site_count(site, is_live), site.frames, true);
  } else if (finding.sites && !finding.sites->empty()) {
    blocks.emplace_back(Sentence{"Where, in the later half of its life:", true});
    for (const Site& site : *finding.sites)
      add(++rank, site_growth(site), site.frames,
          10 * site.growth_bytes >= finding.sites->front().growth_bytes);
  } else if (finding.sites && finding.kind == FindingKind::leak) {
    blocks.emplace_back(Sentence{
        "No line is named: stacks are sampled, and too few of these blocks were among the samples."});
  }
}

void add_scene(const Finding& finding, Blocks& blocks) {
  const std::vector<std::string>& frames = finding.scene.stack;
  if (!frames.empty()) blocks.emplace_back(Stack{"Its stack, innermost first.", frames, true, frames.size()});
  if (!finding.last_output.empty()) blocks.emplace_back(Verbatim{"Its last output", finding.last_output});
}

Section other_cases_of(const Problem& problem, const std::string& number) {
  Section others{
      .form = Form::folded, .title = "Under the other allocators", .id = "others-" + number, .key = "others"};
  const Finding& first = problem.finding();
  for (const auto& [cell, finding] : std::span(problem.cases).subspan(1)) {
    others.blocks.emplace_back(Sentence{fmt::format("{}: {}", wording::name(cell->record.allocator.name),
                                                    wording::sentences_of(*finding).headline)});
    if (finding->scene.stack == first.scene.stack && finding->last_output == first.last_output) continue;
    others.form = Form::open;
    add_scene(*finding, others.blocks);
  }
  return others;
}

Section section_of(const Problem& problem, const RunResult& run, const std::string& number) {
  const Finding& finding = problem.finding();
  const CellResult& cell = problem.cell();
  const std::string place = std::to_string(&cell - run.cells.data());
  const std::string key = key_of({cell.record.workload.name, wording::label(finding), finding.measure,
                                  name_of(finding.resource), name_of(finding.part), finding.process});
  Section words{.blocks = account_of(finding, cell)};
  if (problem.cases.size() > 1) words.blocks.emplace_back(other_cases_of(problem, number));
  if (run.record.job == JobKind::soak)
    words.blocks.emplace_back(Sentence{"All charts of " + wording::cell_name(cell), false, "cell-" + place},
                              page);
  Blocks blocks{words};
  if (run.record.job != JobKind::compare && !problem.evidence().empty())
    blocks.emplace_back(Chart{std::string(problem.evidence()), place, "problem " + key});
  if (finding.sites && !finding.sites->empty()) blocks.emplace_back(Flames{*finding.sites});
  return {.form = Form::finding,
          .title = wording::cell_name(cell),
          .label = wording::label(finding),
          .style = finding.allowed ? "problem allowed" : "problem fail",
          .id = "problem-" + number,
          .key = key,
          .blocks = blocks};
}

}  // namespace

std::string key_of(std::initializer_list<std::string_view> names) {
  std::string key;
  for (const std::string_view name : names) key += fmt::format("{}:{} ", name.size(), name);
  return key;
}

Document begin_document(const RunResult& run) {
  const std::string verdict(name_of(run.verdict));
  return {.run = run,
          .verdict_line = wording::headline(run),
          .heading = verdict,
          .tone = verdict,
          .summary = wording::tally(run) + '.'};
}

Blocks account_of(const Finding& finding, const CellResult& cell) {
  Blocks blocks;
  const auto say = [&](const std::string& text, bool is_quiet = false, Media media = everywhere) {
    if (!text.empty()) blocks.emplace_back(Sentence{text, is_quiet}, media);
  };
  const wording::FindingSentences sentences = wording::sentences_of(finding);
  say(sentences.headline);
  say(sentences.piles);
  add_scene(finding, blocks);
  add_sites(finding, blocks);
  say(sentences.limit);
  say(sentences.forecast, true, page);
  // That another cell has yet to show a leak is no reason to change allocators.
  if (!finding.unaffected_allocators.empty() && !finding.is_the_programs_own())
    say(fmt::format("Not affected: {}.", wording::name(join(finding.unaffected_allocators, ", "))), true);
  say(finding.advice, true);
  add_line_to_accept(finding, cell, blocks);
  // What an allocator merely keeps is for a setting to cure, and needs no line of code.
  const bool is_kept = finding.kind == FindingKind::bloat || finding.kind == FindingKind::retention;
  // A terminal has one long command to take it further.
  const bool has_steps = std::ranges::count(finding.next_steps, NextStep::isolate) > 0;
  for (const NextStep step : finding.next_steps) {
    const bool is_first = !has_steps && step == (is_kept ? NextStep::tune : finding.next_steps.front());
    blocks.emplace_back(wording::next_step(step, cell, finding),
                        is_first || step >= NextStep::isolate ? everywhere : files);
    if (step == NextStep::isolate && finding.next_steps.front() < NextStep::tune)
      say("With `explain` instead, it names the holder.", true, terminal);
  }
  return blocks;
}

void add_findings(const RunResult& run, Document& document) {
  Section findings{.form = Form::group, .title = "Findings", .id = "findings"};
  for (const Problem& problem : problems_of(run)) {
    Section section = section_of(problem, run, std::to_string(findings.blocks.size()));
    const std::optional<double> hourly = problem.finding().growth_bytes_per_hour;
    const bool is_allowed = problem.finding().allowed;
    const std::string headline = fmt::format(
        "{} {} {}{}{}", problem.cell().record.workload.name, problem.predicate(), problem.scope(),
        hourly > 0 ? fmt::format(": {} an hour", format_bytes(*hourly)) : "", is_allowed ? " (allowed)" : "");
    document.headlines.emplace_back(Sentence{headline, is_allowed, section.id});
    findings.blocks.emplace_back(std::move(section));
  }
  if (!findings.blocks.empty()) document.blocks.emplace_back(std::move(findings));
  if (const std::vector<std::string> doubts = wording::doubts(run); !doubts.empty())
    document.blocks.emplace_back(
        Section{.title = "What could not be judged", .id = "doubts", .blocks = {Items{doubts}}});
}

void add_notes(const RunResult& run, Document& document) {
  const std::vector<std::string> lines = wording::notes(run);
  Section notes{.title = "Notes", .id = "notes", .blocks = {Items{lines}}};
  for (const CellResult& cell : run.cells) {
    for (const NextStep step : cell.next_steps) notes.blocks.emplace_back(wording::next_step(step, cell));
  }
  if (!lines.empty()) document.blocks.emplace_back(std::move(notes));
  document.blocks.emplace_back(
      Section{.title = "Setting", .id = "setting", .blocks = {Items{wording::setting(run.record)}}}, files);
}

}  // namespace heapsoak::doc
