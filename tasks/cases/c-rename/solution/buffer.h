#define BUFFER_SIZE 64

int space_left(int used);
