// prefork PORT HOW answers HTTP on loopback from a forked worker, which it replaces. After 20 requests, by
// HOW:
//   ok: nothing happens             recycle: the worker exits          told: the master stops it
//   segv, abort: it crashes         unreaped: it crashes, and the master ignores its children
//   deadlock: it waits for ever     ticking: the same, while the master goes on allocating
//   errors: its replies are 503     split, stream: the same, in two writes or through stdio
//   slow: it takes 0.1 s for each

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char* how;

static int is(const char* name) { return strcmp(how, name) == 0; }

static void work(int listener) {
  for (int served = 1;; ++served) {
    const int client = accept(listener, NULL, NULL);
    char* request = malloc(4096);
    const int was_asked = read(client, request, 4096) > 0;
    while (served == 20 && (is("deadlock") || is("ticking"))) pause();
    if (served > 20 && is("slow")) usleep(100000);
    const int fails = served > 20 && (is("errors") || is("split") || is("stream"));
    const char* answer = fails ? "HTTP/1.0 503 No\r\n\r\n" : "HTTP/1.0 200 OK\r\n\r\n";
    FILE* stream = fdopen(client, "w");
    if (was_asked && is("split")) answer += send(client, answer, 6, MSG_NOSIGNAL);
    if (was_asked && is("stream")) fputs(answer, stream);
    if (was_asked && !is("stream")) send(client, answer, strlen(answer), MSG_NOSIGNAL);
    fclose(stream);
    free(request);
    if (served != 20) continue;
    if (is("recycle")) exit(0);
    if (is("told")) raise(SIGSTOP);
    if (is("segv") || is("unreaped")) raise(SIGSEGV);
    if (is("abort")) abort();
  }
}

int main(int count, char** words) {
  if (count != 3) return 2;
  how = words[2];
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const struct sockaddr_in address = {AF_INET, htons((uint16_t)atoi(words[1])), {htonl(INADDR_LOOPBACK)}};
  if (bind(listener, (const struct sockaddr*)&address, sizeof address) != 0 || listen(listener, 16) != 0)
    return 1;
  if (is("unreaped")) signal(SIGCHLD, SIG_IGN);
  for (;;) {
    const pid_t worker = fork();
    if (worker == 0) work(listener);
    for (; is("ticking"); usleep(20000)) free(malloc(100));
    int status = 0;
    if (waitpid(worker, &status, WUNTRACED) != worker || !WIFSTOPPED(status)) continue;
    kill(worker, SIGTERM);
    kill(worker, SIGCONT);
    wait(NULL);
  }
}
