#include <assert.h>
#include <stdio.h>
#include "buffer.h"

int main(void) {
    assert(BUFFER_SIZE == 64);
    assert(space_left(4) == 60);
    puts("ok");
    return 0;
}
