#include "cli/command.hpp"

namespace heapsoak::cli {

Command run_command();
Command serve_command();
Command exec_command();
Command watch_command();
Command explain_command();
Command isolate_command();
Command bisect_command();
Command tune_command();
Command compare_command();
Command record_command();
Command import_command();
Command check_command();
Command report_command();
Command diff_command();
Command accept_command();
Command prune_command();
Command analyze_command();
Command allocators_command();
Command workloads_command();

std::vector<Command> all_commands() {
  return {run_command(),     serve_command(),   exec_command(),       watch_command(),    explain_command(),
          isolate_command(), bisect_command(),  tune_command(),       compare_command(),  record_command(),
          import_command(),  check_command(),   report_command(),     diff_command(),     accept_command(),
          prune_command(),   analyze_command(), allocators_command(), workloads_command()};
}

}  // namespace heapsoak::cli
