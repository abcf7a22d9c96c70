#include "buffer.h"

int space_left(int used) {
    return BUFSZ - used;
}
