// Runs a program that must not outlive its parent. Node cannot ask for that itself, and a call that never
// returns would not notice that the supervisor is gone.
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("heapsoak-tether is started by heapsoak, not by hand.\n", stderr);
    return 2;
  }
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::execv(argv[1], argv + 1);
  std::perror(argv[1]);
  return 2;
}
