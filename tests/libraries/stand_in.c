/* The version calls of NCCL, cuDNN and cuBLAS, answering from STAND_IN_VERSION. */
#include <stdlib.h>

int ncclGetVersion(int *version);
size_t cudnnGetVersion(void);
int cublasGetProperty(int property, int *value);

static int packed(void) {
    const char *text = getenv("STAND_IN_VERSION");
    return text ? (int)strtol(text, NULL, 10) : 0;
}

int ncclGetVersion(int *version) {
    *version = packed();
    return packed() == 0;
}

size_t cudnnGetVersion(void) {
    return (size_t)packed();
}

int cublasGetProperty(int property, int *value) {
    const int parts[] = {packed() / 10000, packed() / 100 % 100, packed() % 100};
    *value = parts[property];
    return packed() == 0;
}
