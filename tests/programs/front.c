// Answers each connection in HTTP, and loses some bytes for it. It exits with 3 if its upstream port refuses.
// Usage: front ADDRESS PORT LOST_BYTES [UPSTREAM_PORT]
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void* volatile last;

__attribute__((noinline)) void lose(size_t bytes) { last = memset(malloc(bytes), 1, bytes); }

static struct sockaddr_in address_of(const char* host, const char* port) {
  return (struct sockaddr_in){
      .sin_family = AF_INET, .sin_port = htons(atoi(port)), .sin_addr = {inet_addr(host)}};
}

static int reaches(const char* port) {
  const struct sockaddr_in upstream = address_of("127.0.0.1", port);
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  const char ping[] = "PING\r\n";
  char answer[64];
  const int is_answered = connect(connection, (const struct sockaddr*)&upstream, sizeof upstream) == 0 &&
                          write(connection, ping, strlen(ping)) > 0 &&
                          read(connection, answer, sizeof answer) > 0;
  close(connection);
  return is_answered;
}

int main(int count, char** words) {
  if (count < 4) return 2;
  signal(SIGPIPE, SIG_IGN);
  const struct sockaddr_in own = address_of(words[1], words[2]);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (count > 4 && !reaches(words[4])) return 3;
  if (bind(listener, (const struct sockaddr*)&own, sizeof own) != 0 || listen(listener, 16) != 0) return 2;
  fprintf(stderr, "front listens on %s\n", words[2]);
  for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
    char request[1024];
    if (read(client, request, sizeof request) <= 0) continue;
    if (count > 4 && !reaches(words[4])) return 3;
    if (atoi(words[3]) > 0) lose(atoi(words[3]));
    const char reply[] = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
    if (write(client, reply, strlen(reply)) < 0) continue;
  }
  return 1;
}
