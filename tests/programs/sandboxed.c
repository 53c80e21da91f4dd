// sandboxed HOW installs a seccomp filter that kills, and then forks a worker or executes itself. It exits
// with 0 if nothing is killed.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define UNLESS(value, skip) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skip)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define KILL BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
#define ALLOW_CALL(name) UNLESS(SYS_##name, 1), ALLOW
#define PROGRAM(steps) \
  (struct sock_fprog) { sizeof(steps) / sizeof *(steps), steps }

static struct sock_filter no_sockets[] = {LOAD(nr), UNLESS(SYS_socket, 1), KILL, ALLOW};
static struct sock_filter no_network[] = {
    LOAD(nr), UNLESS(SYS_socket, 3), LOAD(args[0]), UNLESS(AF_INET, 1), KILL, ALLOW};
static struct sock_filter bare_needs[] = {LOAD(nr),
                                          ALLOW_CALL(clone),
                                          ALLOW_CALL(wait4),
                                          ALLOW_CALL(brk),
                                          ALLOW_CALL(set_robust_list),
                                          ALLOW_CALL(getrandom),
                                          ALLOW_CALL(futex),
                                          ALLOW_CALL(exit_group),
#if __GLIBC_PREREQ(2, 41)
                                          ALLOW_CALL(rt_sigprocmask),  // around fork
#endif
                                          KILL};

static int churn(void) {
  for (size_t made = 0; made < 100000; ++made) free(malloc(1 + made % 1000));
  return 0;
}

int main(int count, char** words) {
  if (count != 2) return churn();
  const char* how = words[1];
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (strcmp(how, "small-files") == 0) {
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096});
  } else if (strcmp(how, "bare-needs") == 0) {
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &PROGRAM(bare_needs)) != 0) return 3;
  } else if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                   strcmp(how, "no-network") == 0 ? &PROGRAM(no_network) : &PROGRAM(no_sockets)) != 0) {
    return 3;
  }
  churn();
  if (fork() == 0) _exit(strcmp(how, "exec") == 0 ? execl(words[0], words[0], NULL) : churn());
  int status = 1;
  wait(&status);
  _exit(status != 0);
}
