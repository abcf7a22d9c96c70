#include "buffer.h"

int space_left(int used) {
    return BUFFER_SIZE - used;
}
