/* An HTTP server with planted leaks. Usage: routes PORT BYTES [HOW:ROUTE...]
 * routes/ has the same in other languages, and a load.
 *
 * GET /api/rROUTE/ID keeps BYTES, by HOW:
 *   always      each time
 *   new         for an id that it has not seen
 *   session     if it has a cookie from POST /login
 *   header      if it has the header X-Debug
 *   query       if it has the query key `trace`
 *   early       if its client has left before the reply (only here)
 *   descriptor  a descriptor, in place of bytes (only here)
 * The route -1 stands for all. POST /items keeps a block until DELETE /items/ID, and GET /cached/ID fills a
 * cache of 300 blocks. With ROUTES_KEY set, a request without that as its X-Api-Key is refused. */
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { buckets = 1 << 12, cache_size = 300 };

struct kept {
  struct kept* next;
  long id;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kept *seen[buckets], *items[buckets], *hoard;
static void* cache[cache_size];
static long made, cached;
static size_t bytes;
static char** leaks;
static char signature[16];

__attribute__((noinline)) static void keep(struct kept** list, long id, size_t size) {
  struct kept* block = calloc(1, size);
  *block = (struct kept){*list, id};
  *list = block;
}

static struct kept** place_of(struct kept** table, long id) {
  struct kept** place = &table[id % buckets];
  while (*place != NULL && (*place)->id != id) place = &(*place)->next;
  return place;
}

static int is_planted(const char* how, int route) {
  for (char** each = leaks; *each != NULL; ++each) {
    const size_t length = strlen(how);
    if (strncmp(*each, how, length) != 0 || (*each)[length] != ':') continue;
    if (atoi(*each + length + 1) == route || atoi(*each + length + 1) == -1) return 1;
  }
  return 0;
}

__attribute__((noinline)) static void serve_route(const char* head, int route, long id, int has_left) {
  if (is_planted("always", route) || (is_planted("session", route) && strstr(head, signature) != NULL) ||
      (is_planted("header", route) && strstr(head, "X-Debug:") != NULL) ||
      (is_planted("query", route) && strstr(head, "trace=") != NULL) ||
      (is_planted("early", route) && has_left))
    keep(&hoard, id, bytes);
  if (is_planted("new", route) && *place_of(seen, id) == NULL) keep(place_of(seen, id), id, bytes);
  if (is_planted("descriptor", route) && dup(STDIN_FILENO) < 0) perror("dup");
}

static int answer(const char* head, int has_left, char* headers, char* body) {
  const char* key = getenv("ROUTES_KEY");
  int route = 0;
  long id = 0;
  if (key != NULL && strstr(head, key) == NULL) return 401;
  if (sscanf(head, "GET /api/r%d/%ld", &route, &id) == 2) {
    serve_route(head, route, id, has_left);
  } else if (strncmp(head, "POST /login ", 12) == 0) {
    sprintf(headers, "Set-Cookie: sid=%lx%s; Path=/\r\n", random(), signature);
  } else if (strncmp(head, "POST /items ", 12) == 0) {
    ++made;
    keep(place_of(items, made), made, 5000);
    sprintf(body, "{\"id\": %ld}", made);
  } else if (sscanf(head, "DELETE /items/%ld", &id) == 1 && *place_of(items, id) != NULL) {
    struct kept* item = *place_of(items, id);
    *place_of(items, id) = item->next;
    free(item);
  } else if (sscanf(head, "GET /cached/%ld", &id) == 1) {
    free(cache[cached % cache_size]);
    cache[cached++ % cache_size] = calloc(1, 1000);
  } else {
    return 404;
  }
  return 200;
}

/* No request has a body. */
static void* converse(void* argument) {
  const int client = (int)(long)argument;
  char head[2048];
  for (ssize_t used = 0, got; (got = read(client, head + used, sizeof head - 1 - used)) > 0;) {
    head[used += got] = '\0';
    if (strstr(head, "\r\n\r\n") == NULL) continue;
    used = 0;
    int route = 0;
    struct pollfd leaving = {client, POLLRDHUP, 0};
    const int is_slow = sscanf(head, "GET /api/r%d/", &route) == 1 && is_planted("early", route);
    const int has_left = is_slow && poll(&leaving, 1, 20) > 0;
    char headers[128] = "";
    char body[64] = "ok";
    pthread_mutex_lock(&lock);
    const int status = answer(head, has_left, headers, body);
    pthread_mutex_unlock(&lock);
    dprintf(client, "HTTP/1.1 %d X\r\n%sContent-Length: %zu\r\n\r\n%s", status, headers, strlen(body), body);
  }
  close(client);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  bytes = strtoul(argv[2], NULL, 10);
  leaks = argv + 3;
  sprintf(signature, "f%07df", getpid());
  signal(SIGPIPE, SIG_IGN);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  const struct sockaddr_in address = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}};
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (bind(listener, (const struct sockaddr*)&address, sizeof address) != 0 || listen(listener, 128) != 0)
    return 1;
  for (pthread_t thread;;) {
    const long client = accept(listener, NULL, NULL);
    if (client >= 0 && pthread_create(&thread, NULL, converse, (void*)client) == 0) pthread_detach(thread);
  }
}
