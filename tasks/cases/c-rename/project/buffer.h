#define BUFSZ 64

int space_left(int used);
