/* The program of the stored runs. It prints its last argument, and with `leak` it loses 1 MB a second. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int count, char** words) {
  const int leaks = count > 1 && strcmp(words[1], "leak") == 0;
  printf("ready for %s\n", words[count - 1]);
  fflush(stdout);
  for (;;) {
    char* block = memset(malloc(10000), 1, 10000);
    if (!leaks) free(block);
    usleep(10000);
  }
}
