// It runs if the libraries that are preloaded into it can be loaded.
int main() { return 0; }
