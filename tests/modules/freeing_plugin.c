/* A plugin that frees its host's blocks. */
#include <stdlib.h>

void plugin_free(void* block) { free(block); }
