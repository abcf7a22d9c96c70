/* Counts how often letter occurs in text. */
int count(const char *text, char letter) {
    int found = 0;
    for (int i = 1; text[i]; i++) {
        if (text[i] == letter) found++;
    }
    return found;
}
