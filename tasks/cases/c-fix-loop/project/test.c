#include <assert.h>
#include <stdio.h>

int count(const char *text, char letter);

int main(void) {
    assert(count("banana", 'a') == 3);
    assert(count("banana", 'b') == 1);
    puts("ok");
    return 0;
}
