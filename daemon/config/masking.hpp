#pragma once

#include "config/plan.hpp"

// A plan as it may be stored and shown. Masking twice changes nothing, so runs that were stored with their
// secrets are masked as they are read.
namespace heapsoak {

Settings masked_settings(Settings params);
std::string masked_variable_of_command(const std::string& name, const std::string& value);

// A secret becomes the mask, and any other variable a digest. `program` is a command's first word.
Settings terms_without_named_secrets(Settings terms, const std::string& workload, const std::string& program);
// Also masks a command's words that are not plainly harmless, whether or not they name files, and adds a term
// with their digest.
Settings masked_terms(Settings terms, const std::string& workload, const std::string& program);
// For such a term, the one whose words it stands for. Otherwise empty.
std::string term_masked_by(const std::string& term);
// Masked words may differ, as a token does that is rotated.
bool are_comparable_terms(Settings first, Settings second);
std::string program_word_of(const WorkloadPlan& workload);
bool is_digest(std::string_view term);

// As it was typed if it holds nothing to mask, and otherwise written anew, with its aliases expanded.
std::string masked_config(const std::string& text);

Plan masked(Plan plan);

void add_secrets(const Settings& settings, std::vector<std::string>& secrets);
// What a process of this cell is given, and must not get into a log or a report by printing it.
std::vector<std::string> secrets_of(const WorkloadPlan& workload, const AllocatorPlan& allocator);

}  // namespace heapsoak
